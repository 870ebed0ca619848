"""What the project's maintainers and workflows run. None of it is installed for users."""

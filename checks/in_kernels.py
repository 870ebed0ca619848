"""Run by each kernel that the tests start. It leaves no name behind that a lesson could lean on."""

__import__("runpy").run_path(__file__.replace("in_kernels", "deprecations"))["watch"]()

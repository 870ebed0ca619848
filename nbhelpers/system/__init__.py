"""The machine and the outside world: files, downloads, devices and versions."""

import shutil

# The headless shell opens a tab for a quarter of the CPU that the whole browser takes.
_NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")


def chromium_path():
    return next(filter(None, map(shutil.which, _NAMES)), None)

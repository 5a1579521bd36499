"""Users' text, made to stay text in each output."""

import re


def for_csv(text: str) -> str:
    """A leading apostrophe on what a spreadsheet would run. Plain numbers such as -1 need none."""
    is_number = re.fullmatch(r"[-+]?\d+(\.\d+)?", text)
    runs = text.lstrip("'").startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{text}" if runs and not is_number else text


def from_csv(field: str) -> str:
    return field[1:] if for_csv(field[1:]) == field else field


def for_markdown(text: str) -> str:
    text = re.sub(r"[\\`*_\[\]|~$]|^[-+#]", r"\\\g<0>", " ".join(text.split()))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def for_terminal(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def for_file_name(text: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", text.lower()))[:60] or "x"

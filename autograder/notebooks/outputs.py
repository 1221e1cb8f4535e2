"""A cell's outputs, cut down to a bounded amount of plain text and pictures.

HTML and scripts are dropped: formgrader would run them with the instructor's rights.
"""

import base64
import re
from typing import Any

IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif")
MAX_CHARACTERS = 20_000
MAX_IMAGE_CHARACTERS = 6_000_000
CUT = "\n[The rest of this output is left out.]\n"


def as_text(value: Any) -> str:
    """A notebook's string or list of lines, without what UTF-8 cannot hold."""
    text = "".join(map(str, value)) if isinstance(value, list) else str(value or "")
    return text.encode(errors="replace").decode()


def picture(data: Any) -> dict[str, str]:
    """The picture in a bundle of representations, if it has one."""
    for kind in IMAGE_TYPES:
        if isinstance(data, dict) and (image := data.get(kind)):
            text = base64.b64encode(image).decode() if isinstance(image, bytes) else as_text(image)
            if re.fullmatch(r"[A-Za-z0-9+/=\s]+", text):
                return {kind: text}
    return {}


class Outputs:
    """Each item is a text, or a picture as {type: base64}."""

    def __init__(self) -> None:
        self.items: list[str | dict[str, str]] = []
        self._characters = self._image_characters = 0

    def write(self, text: str) -> None:
        """Add text, as far as there is room."""
        room = MAX_CHARACTERS - self._characters
        if room < 0 or not text:
            return
        self._characters += len(text)
        text = as_text(text if len(text) <= room else text[:room] + CUT)
        if self.items and isinstance(self.items[-1], str):
            self.items[-1] += text
        else:
            self.items.append(text)

    def show(self, data: Any) -> None:
        """Add the picture in a bundle of representations, or else its text."""
        if image := picture(data):
            self._image_characters += sum(map(len, image.values()))
            if self._image_characters <= MAX_IMAGE_CHARACTERS:
                self.items.append(image)
            else:
                self.write("[A picture is left out.]\n")
        elif isinstance(data, dict):
            self.write(as_text(data.get("text/plain")) + "\n")

    def extend(self, items: list[Any]) -> None:
        """Add items that came from a worker, and so may be anything."""
        for item in items:
            if isinstance(item, str):
                self.write(item)
            else:
                self.show(item)

    @property
    def pictures(self) -> list[dict[str, str]]:
        """The pictures alone."""
        return [item for item in self.items if isinstance(item, dict)]

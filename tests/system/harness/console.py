"""The console over plain HTTP, for what needs no browser."""

import html
import re
from http.cookies import SimpleCookie
from typing import Any
from urllib.parse import urlencode

from .http_client import Endpoint


def sign_in(port: Endpoint, token: str, back: str = "", **headers: str) -> Any:
    return port.post("/sign-in", urlencode({"token": token, "back": back}), headers=headers)


def words(markup: str) -> str:
    return " ".join(html.unescape(re.sub("<.*?>", " ", markup, flags=re.S)).split())


class Session:
    def __init__(self, port: Endpoint, token: str, language: str = "en") -> None:
        self.port = port
        jar: Any = SimpleCookie(sign_in(port, token).headers["Set-Cookie"])
        cookie = jar["alertd_session"]
        assert cookie["httponly"] and cookie["samesite"] == "Lax" and token not in cookie.value
        self.headers = {"Cookie": f"other=1; alertd_session={cookie.value}",
                        "Accept-Language": language}
        self.key = self.form("/", "language")["key"]

    def get(self, target: str) -> Any:
        return self.port.get(target, headers=self.headers)

    def read(self, target: str) -> str:
        """The page's words."""
        return words(self.get(target).text)

    def link(self, target: str, label: str) -> str:
        """Where the page's first link with this label leads."""
        links = re.findall(r"<a [^>]*?href='([^']*)'[^>]*>(.*?)</a>", self.get(target).text)
        return f"/{html.unescape([href for href, text in links if words(text) == label][0])}"

    def form(self, target: str, action: str) -> dict[str, str]:
        """The hidden fields of the page's first form that posts to `action`."""
        form = re.findall(rf"<form method='post' action='{action}'>(.*?)</form>",
                          self.get(target).text, re.S)[0]
        return {name: html.unescape(value) for name, value
                in re.findall(r"type='hidden' name='(\w+)' value='([^']*)'", form)}

    def post(self, action: str, fields: dict[str, str]) -> str:
        """Sends a form, and returns the words of the page that follows."""
        reply = self.port.post(f"/{action}", urlencode(fields), headers=self.headers)
        if reply.status != 303:
            return words(reply.text)
        cookies = f"{self.headers['Cookie']}; {reply.headers['Set-Cookie'].split(';')[0]}"
        return words(self.port.get(reply.headers["Location"][1:],
                                   headers=self.headers | {"Cookie": cookies}).text)

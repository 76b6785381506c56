"""The tokenizer of the formats that are written with braces: BIF, DSC, Hugin NET and Netica DNE.

It moves along the text on demand, rather than listing every token first, so that a parser can take a whole
block of numbers as one slice.
"""

import re
from collections.abc import Iterator

from arcwise.runtime.errors import FileError

STRING = r'"(?:[^"\\]++|\\.)*+"'
# A block comment that is never closed runs to the end, or each of many openings would search that far.
C_COMMENTS = r"//[^\n]*+|/\*.*?(?:\*/|\Z)"

_ESCAPE = re.compile(r"\\(\n[ \t]*|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", '"': '"', "\\": "\\"}
_ITEM = re.compile(rf'{STRING}|[^\s(),"]++', re.DOTALL)
_STRING_OR_MARK = re.compile(rf'{STRING}|["{{}};]', re.DOTALL)


class Scanner:
    """A position in a text whose comments are gone.

    `marks` are the characters that are tokens by themselves; any other run of characters without spaces is
    a word. Every kind of comment begins with the first character of `comments`. `start` is where the last
    token began, which is the place that an error names.
    """

    def __init__(self, text: str, *, marks: str, comments: str = C_COMMENTS) -> None:
        if "\0" in text:
            raise FileError("it is not UTF-8 text. If it is UTF-16, save it again as UTF-8.")
        if comments[0] in text:
            text = re.sub(rf'{STRING}|".*|{comments}', _without_comment, text, flags=re.DOTALL)
        self.text = text
        self.position = self.start = 0
        self._marks = frozenset(marks)
        self._token = re.compile(rf'\s*+({STRING}|[^\s"{re.escape(marks)}]++|.|)', re.DOTALL)

    def line_of(self, place: int) -> int:
        return self.text.count("\n", 0, place) + 1

    def error(self, message: str) -> FileError:
        return FileError(f"line {self.line_of(self.start)}: {message}")

    def unexpected(self, wanted: str, token: str) -> FileError:
        if token == '"':
            return self.error("a quotation mark is never closed.")
        found = '"' + token.strip('"')[:40] + '"' if token else "the end of the file"
        return self.error(f"expected {wanted}, but found {found}.")

    def take(self) -> str:
        """Give the next token, a string still in its quotes, or "" at the end."""
        match = self._token.match(self.text, self.position)
        assert match
        self.start, self.position = match.span(1)
        return match[1]

    def peek(self) -> str:
        token = self.take()
        self.position = self.start
        return token

    def accept(self, token: str) -> bool:
        """Take the next token only if it is this one."""
        if self.take() == token:
            return True
        self.position = self.start
        return False

    def expect(self, *tokens: str) -> None:
        for wanted in tokens:
            if (token := self.take()) != wanted:
                raise self.unexpected(f'"{wanted}"', token)

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Take whatever a pattern matches here, if it does."""
        match = pattern.match(self.text, self.position)
        if match:
            self.start, self.position = match.span()
        return match

    def name(self) -> str:
        """Take a word or a string."""
        return self._as_name(self.take())

    def names(self, closing: str) -> list[str]:
        """Take words and strings, with or without commas, and the mark that closes them."""
        return [self._as_name(token) for token in self.until(closing) if token != ","]

    def until(self, closing: str) -> Iterator[str]:
        """Take tokens up to a closing mark. The caller may take more between them."""
        while (token := self.take()) != closing:
            if not token:
                raise self.unexpected(f'"{closing}"', token)
            yield token

    def family(self) -> tuple[str, list[str]]:
        """Take `(child | parent, parent)`, in which the bar and the commas are optional."""
        self.expect("(")
        child = self.name()
        self.accept("|")
        return child, self.names(")")

    def slice_to(self, closing: str) -> str:
        """Take the raw text up to a ";" or "}" that is outside any string or inner braces."""
        self.peek()
        end = self.text.find(closing, self.position)
        if end < 0 or any(self.text.find(mark, self.position, end) >= 0 for mark in '"{}'):
            end = self._find_outside(closing)
        self.position = end + 1
        return self.text[self.start : end]

    def _find_outside(self, closing: str) -> int:
        depth = 0
        for match in _STRING_OR_MARK.finditer(self.text, self.position):
            mark = match[0]
            if mark == closing and not depth:
                return match.start()
            depth += (mark == "{") - (mark == "}")
            if depth < 0 or mark == '"':
                break
        raise self.error(f'the "{closing}" that should end this is missing.')

    def _as_name(self, token: str) -> str:
        if not token or token == '"' or token in self._marks:
            raise self.unexpected("a name", token)
        return unquote(token)


def list_items(text: str) -> list[str]:
    """Give the words and strings in a value such as `(a, b)` or `("a" "b")`, at any depth."""
    return [unquote(item) for item in _ITEM.findall(text)]


def unquote(token: str) -> str:
    """Give the text that a token stands for."""
    return _ESCAPE.sub(_unescape, token[1:-1]) if token.startswith('"') else token


def _unescape(match: re.Match[str]) -> str:
    return "" if match[1].startswith("\n") else _ESCAPED.get(match[1], match[0])


def _without_comment(match: re.Match[str]) -> str:
    found = match[0]
    if found.startswith("/*") and not found[2:].endswith("*/"):
        line = match.string.count("\n", 0, match.start()) + 1
        raise FileError(f"line {line}: a comment is never closed.")
    return found if found.startswith('"') else " " + "\n" * found.count("\n")

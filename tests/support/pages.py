"""Reads generated pages without a browser."""

from html.parser import HTMLParser

from markdown_it import MarkdownIt


class Parsed(HTMLParser):
    """A page's visible text, its elements and its table rows. Markdown is read as GitHub would, with HTML on."""

    def __init__(self, source, markdown=False):
        super().__init__()
        self.elements, self.rows, self._parts, self._cell, self._unseen = [], [], [], None, False
        self.feed(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(source) if markdown else source)
        self.text = _tidy(self._parts)

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))
        self._unseen = tag in ("style", "script")
        if tag == "tr":
            self.rows.append([])
        elif tag in ("td", "th", "br", "li"):
            self._cell = len(self._parts) if tag in ("td", "th") else self._cell
            self._parts.append(" ")

    def handle_endtag(self, tag):
        self._unseen = False
        if tag in ("td", "th"):
            self.rows[-1].append(_tidy(self._parts[self._cell :]))

    def handle_data(self, data):
        if not self._unseen:
            self._parts.append(data)

    def values(self, tag, attribute):
        return [found[attribute] for name, found in self.elements if name == tag and attribute in found]


def _tidy(parts):
    return " ".join("".join(parts).replace("\u2060", "").split())


def read_page(path):
    return Parsed(path.read_text(encoding="utf-8"), markdown=path.suffix == ".md")


def publish(project, *flags, out="site"):
    outcome = project.cli("site", "--out", out, *flags)
    assert outcome.code == 0, outcome.err
    return project.root / out


def run_folder(project, *flags):
    """Makes a run, and names its folder in a site."""
    return f"runs/{project.cli('run', '--json', *flags).json['run_id'][:12]}"

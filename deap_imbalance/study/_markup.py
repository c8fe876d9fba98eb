"""One document, written as Markdown or as LaTeX. Whatever is in a string stays text."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple


class Bold(str):
    """A table entry to set in bold."""


class Heading(NamedTuple):
    """A title (level 1), or the heading of a section (2) or a part of one (3)."""

    level: int
    text: str


class Table(NamedTuple):
    """Rows of text, names in the first `text_columns`; with a `stem`, also saved on its own."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1
    stem: str = ""


class Image(NamedTuple):
    """A figure, saved as both ``stem.png`` and ``stem.pdf``."""

    stem: str
    caption: str
    figure: Any


Block = str | list[str] | Heading | Table | Image  # A list is set with bullets.


def markdown(blocks: Iterable[Block]) -> str:
    """Write blocks as GitHub's Markdown."""
    return "\n\n".join(map(_markdown_block, blocks)) + "\n"


def _markdown_block(block: Block) -> str:
    match block:
        case Heading(level, text):
            return f"{'#' * level} {_markdown_text(text)}"
        case Table(header, rows, text_columns):
            rule = [":--" if i < text_columns else "--:" for i in range(len(header))]
            head, *body = [list(map(_markdown_text, row)) for row in (header, *rows)]
            return "\n".join(f"| {' | '.join(row)} |" for row in (head, rule, *body))
        case list(texts):
            return "\n".join(f"- {_markdown_text(text)}" for text in texts)
        case Image(stem, caption):
            return f"![{_markdown_text(caption)}]({stem}.png)\n\n{_markdown_text(caption)}"
    return _markdown_text(block)


def _markdown_text(text: str) -> str:
    # An underscore inside a word, or a < before a space, means nothing and stays readable.
    special = r"[\\`*\[\]|$~&#]|<(?! )|(?<![^\W_])_|_(?![^\W_])|^>|^[-+](?= )"
    escaped = re.sub(special, r"\\\g<0>", " ".join(text.split()))
    escaped = re.sub(r"^(\d+)([.)] )", r"\1\\\2", escaped)  # It would start a numbered list.
    return f"**{escaped}**" if isinstance(text, Bold) else escaped


_PREAMBLE = r"""\documentclass{article}
\usepackage[T1]{fontenc}
\IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}
\usepackage{booktabs, graphicx}
\usepackage[a4paper, margin=2cm]{geometry}
\setlength{\parindent}{0pt}
\setlength{\parskip}{1ex}
\raggedright
% Shrinks what is wider than the page, and leaves the rest as it is.
\newcommand{\fit}[1]{\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{#1}}
"""
_LETTER = r"""% pdfLaTeX shows a letter that it has no glyph for by its number.
\providecommand{\letter}[2]{\ifdefined\Umathchar#1\else
  \ifcsname u8:\detokenize{#1}\endcsname#1\else[U+#2]\fi\fi}%
"""
_LATEX_ESCAPES = {
    **{character: "\\" + character for character in "&%$#_{}"},
    # After a row's end, a bare [ or * would be read as an option.
    **{character: f"{{{character}}}" for character in "[]*`"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
}
_PAGE_ROWS, _PAGE_COLUMNS = 45, 10


def latex(blocks: Iterable[Block]) -> str:
    """Write blocks as a LaTeX document that needs only packages of the standard set."""
    body = "\n\n".join([r"\begin{document}", *map(_latex_block, blocks), r"\end{document}"])
    return f"{_PREAMBLE}{_LETTER}{body}\n"


def latex_table(table: Table) -> str:
    """Write one whole table for a paper to input. It needs the booktabs package."""
    tabular = _tabular(table)
    return _LETTER * (r"\letter{" in tabular) + tabular + "\n"


def _latex_block(block: Block) -> str:
    match block:
        case Heading(1, text):
            return rf"{{\LARGE\bfseries {_latex_text(text)}}}"
        case Heading(level, text):
            return rf"\{'sub' * (level - 2)}section*{{{_latex_text(text)}}}"
        case Table():
            return "\n\n".join(rf"\fit{{{_tabular(page)}}}" for page in _pages(block))
        case list(texts):
            items = [rf"\item {_latex_text(text)}" for text in texts]
            return "\n".join([r"\begin{itemize}", *items, r"\end{itemize}"])
        case Image(stem, caption):
            size = r"width=0.85\linewidth, height=0.6\textheight, keepaspectratio"
            picture = rf"\includegraphics[{size}]{{{stem}.pdf}}"
            return rf"\bigskip\parbox{{\linewidth}}{{\centering{picture}\\ {_latex_text(caption)}}}"
    return _latex_text(block)


def _pages(table: Table) -> Iterable[Table]:
    """Cut a table into pieces that can be read on a page, each with the names and the header."""
    names = table.text_columns
    for columns in _even_slices(names, len(table.header), _PAGE_COLUMNS):
        header, *rows = ([*row[:names], *row[columns]] for row in (table.header, *table.rows))
        for part in _even_slices(0, len(rows), _PAGE_ROWS):
            yield Table(header, rows[part], names)


def _even_slices(start: int, stop: int, most: int) -> list[slice]:
    count = max(1, -((start - stop) // most))
    edges = [start + (stop - start) * i // count for i in range(count + 1)]
    return [slice(*edges[i : i + 2]) for i in range(count)]


def _tabular(table: Table) -> str:
    columns = "l" * table.text_columns + "r" * (len(table.header) - table.text_columns)
    head, *body = (
        " & ".join(map(_latex_text, row)) + r" \\" for row in (table.header, *table.rows)
    )
    opening = rf"\begin{{tabular}}{{{columns}}}"
    return "\n".join([opening, r"\toprule", head, r"\midrule", *body, r"\bottomrule\end{tabular}"])


def _latex_text(text: str) -> str:
    escaped = "".join(map(_latex_character, " ".join(text.split())))
    escaped = re.sub("-(?=-)", "-{}", escaped)  # Two hyphens would become a dash.
    return rf"\textbf{{\boldmath {escaped}}}" if isinstance(text, Bold) else escaped


def _latex_character(character: str) -> str:
    if character in _LATEX_ESCAPES:
        return _LATEX_ESCAPES[character]
    if not character.isprintable():
        return f"{{[U+{ord(character):04X}]}}"
    return character if character.isascii() else rf"\letter{{{character}}}{{{ord(character):04X}}}"

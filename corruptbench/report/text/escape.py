"""Users' text, made to stay text in each output."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable

_GREEK = (
    "αalpha βbeta γgamma δdelta εvarepsilon ζzeta ηeta θtheta κkappa λlambda μmu νnu ξxi πpi ρrho "
    "σsigma τtau φvarphi χchi ψpsi ωomega ΓGamma ΔDelta ΘTheta ΛLambda ΣSigma ΦPhi ΨPsi ΩOmega"
)
_SYMBOLS = "⟨langle ⟩rangle ≤leq ≥geq ≈approx ∞infty †dagger"
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    # After \\ or a rule, these would be read as its argument.
    | {sign: f"{{{sign}}}" for sign in "[]*"}
    # pdfLaTeX knows accented Latin letters, but not these.
    | {word[0]: rf"\ensuremath{{\{word[1:]}}}" for word in f"{_GREEK} {_SYMBOLS}".split()}
    | {
        "−": r"\ensuremath{-}",
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
    }
)

# The default font encoding lacks these, though LaTeX knows them.
_ONLY_IN_T1 = "ÐðÞþ«»‹›‚„ĄąĘęĮįŲųǪǫĐđŊŋ˛"
_ALWAYS_SET = re.compile(r"[ -~À-ÿ–—‘’“”…±·°]")

LATEX_CHARACTER = r"\corruptbenchchar"
# pdfLaTeX stops at a character that no loaded package sets up, so its number is printed instead.
LATEX_CHARACTER_MACRO = (
    rf"\protected\def{LATEX_CHARACTER}#1#2{{\ifdefined\Umathchar#1\else"
    r"\ifcsname u8:\detokenize{#1}\endcsname#1\else{[}U+#2{]}\fi\fi}"
)


def for_csv(text: str) -> str:
    """A leading apostrophe on what a spreadsheet would run. Plain numbers such as -1 need none."""
    is_number = re.fullmatch(r"[-+]?\d+(\.\d+)?", text)
    runs = text.lstrip("' ").startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{text}" if runs and not is_number else text


def csv_text(lines: Iterable[Iterable[object]]) -> str:
    """Lines that end in LF. `csv` quotes a carriage return only if its lines end in CRLF."""

    def line_of(fields: Iterable[object]) -> str:
        text = io.StringIO()
        csv.writer(text).writerow(fields)
        return text.getvalue().removesuffix("\r\n") + "\n"

    return "".join(map(line_of, lines))


def from_csv(field: str) -> str:
    return field[1:] if for_csv(field[1:]) == field else field


def for_markdown(text: str) -> str:
    text = re.sub(r"[\\`*_\[\]|~$]|^[-+#]|#$", r"\\\g<0>", _one_line(text))
    text = re.sub(r"^(\d+)([.)] )", r"\1\\\2", text)  # or a note would start a numbered list
    return re.sub(r"&(?! )", "&amp;", text).replace("<", "&lt;").replace(">", "&gt;")


def for_latex(text: str) -> str:
    characters = unicodedata.normalize("NFC", _one_line(text))
    return re.sub("-(?=-)", "-{}", "".join(map(_latex_character, characters)))


def for_terminal(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def for_file_name(text: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", text.lower()))[:60] or "x"


def _latex_character(character: str) -> str:
    if ord(character) in _LATEX:
        return character.translate(_LATEX)
    if character in _ONLY_IN_T1:
        return rf"{{\fontencoding{{T1}}\selectfont {character}}}"
    if _ALWAYS_SET.match(character):
        return character
    return f"{LATEX_CHARACTER}{{{character}}}{{{ord(character):04X}}}"


def _one_line(text: str) -> str:
    return " ".join(for_terminal(text).split())

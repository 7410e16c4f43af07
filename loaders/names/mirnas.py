"""The rules by which miRNAs are named outside miRBase."""

import re

import pyarrow as pa

from ..text.numbers import pc

# miRge3 and TargetScan join with "/", NanoString with "+", and R turns either into a dot.
_JOINT = r"(?<=[\w*]) ?[/+] ?(?=\w)|\.(?=hsa\.)|(?<=[35]p)\.(?=\d.*\.[35]p)"
_MERGED = r"(?i)^((hsa.)?(mir|let).?\d|MIMAT\d).*([/+] ?\w|\.hsa\.|[35]p\.\d.*\.[35]p)"
_MEMBER = re.compile(r"(?i)(?:hsa.)?(mir|let).?(\d+)")


def merged_members(names: pa.Array) -> pa.Array:
    """For each name a list: the miRNAs that a pipeline merged into it, or else the name itself."""
    merged = pc.match_substring_regex(names, _MERGED).to_pylist()
    if not any(merged):
        return pa.ListArray.from_arrays(pa.array(range(len(names) + 1), pa.int32()), names)
    pairs = zip(names.to_pylist(), merged, strict=True)
    return pa.array([_members(name) if is_merged else [name] for name, is_merged in pairs])


def _members(name: str) -> list[str]:
    """A member leaves out what it shares with the last one: miR-23a/23b, miR-29a/b, miR-9-5p/3p."""
    members, stem, number = [], "miR", ""
    for word in re.split(_JOINT, name):
        if whole := _MEMBER.match(word):
            stem, number = whole.groups()
        elif word in ("3p", "5p"):
            word = re.sub("[-.][35]p$", "", members[-1]) + f"-{word}"
        elif word[0].isdigit():
            is_let = stem.lower() == "let"
            stem = "miR" if is_let and not re.match(r"7[a-i]", word) else stem
            number, word = re.split(r"\D", word)[0], f"hsa-{stem}-{word}"
        elif re.fullmatch(r"[a-z]{1,2}(-\d)?(-[35]p)?", word):
            word = f"hsa-{stem}-{number}{word}"
        members.append(word)
    return members

"""A user's file as text, whether it is compressed, in an archive or a binary format."""

import bz2
import csv
import hashlib
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath
from typing import Any, TextIO

import charset_normalizer
import pandas as pd
from isal import igzip, isal_zlib

from ..errors import InputError
from ..memory import check_memory
from .rfiles import R_DATA, read_r_table

LONGEST_LINE = 8_000_000
HDF5, _PARQUET = (b"\x89HDF", b"MuData (format"), b"PAR1"
# Of those that fit, the first is taken.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_COMPRESSIONS = {b"\x1f\x8b": igzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_DAMAGE: Any = (
    EOFError,
    igzip.BadGzipFile,
    isal_zlib.error,
    zlib.error,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
)


def checksum(path: Path) -> str:
    """The SHA-256 of a file's bytes, in hexadecimal."""
    with Path(path).open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def signature(stream: Any) -> bytes:
    """The first bytes of a stream, which name its format more reliably than a suffix."""
    start = stream.read(512)
    stream.seek(0)
    return start


@contextmanager
def open_bytes(path: Path, members: Sequence[str] = ()) -> Generator[Any]:
    """The file's content, out of gzip, bzip2 or xz and out of a zip or tar archive.

    Of several data files in an archive, that which fits the first pattern of `members` is read.
    """
    path = Path(path)
    if not path.is_file():
        problem = "is a folder, not a file" if path.is_dir() else "does not exist; check the path"
        raise InputError(f"{path} {problem}.")
    try:
        with ExitStack() as stack:
            stream = stack.enter_context(path.open("rb"))
            while (inner := _unwrap(path, stream, members)) is not None:
                stream = stack.enter_context(inner)
            yield stream
    except _DAMAGE as error:
        raise InputError(f"{path} is cut off or damaged ({error}). Get it again.") from None


@contextmanager
def open_text(
    path: Path,
    *,
    errors: str = "strict",
    sheet_with: Iterable[str] = (),
    members: Sequence[str] = (),
) -> Generator[TextIO]:
    """The file as text. A sheet, or a table of Parquet or R, comes as tab-separated text.

    `errors` is that of `open`. Of several sheets or tables, the one with most of the cells
    `sheet_with` is read, and of equal sheets the one whose name fits `members`.
    """
    wanted = {name.casefold() for name in sheet_with}
    with open_bytes(path, members) as stream:
        if signature(stream).startswith((_ZIP, _OLD_EXCEL)):
            yield _tab_separated(_sheet(path, stream, wanted, members))
        elif (table := stored_table(path, stream, wanted)) is not None:
            yield io.StringIO(table.to_csv(sep="\t", index=False, lineterminator="\n"))
        else:
            try:
                yield io.TextIOWrapper(stream, encoding=_encoding(stream), errors=errors)
            except UnicodeDecodeError as error:
                near = error.object[max(error.start - 20, 0) : error.start + 10]
                raise InputError(
                    f"{path} is not UTF-8 text (near {near!r}). Save it as CSV UTF-8 or as xlsx."
                ) from None


def lines_of(path: Path, stream: TextIO) -> Iterator[str]:
    """The stream's lines, none of which may be longer than `LONGEST_LINE`."""
    while line := stream.readline(LONGEST_LINE + 1):
        if len(line) > LONGEST_LINE:
            raise InputError(
                f"{path} has a line of over {LONGEST_LINE:,} characters, which is the limit. "
                "If it is a table, turn it so that its long side runs down the rows."
            )
        yield line


def stored_table(path: Path, stream: Any, wanted: Iterable[str] = ()) -> pd.DataFrame | None:
    """The table in a Parquet or R file, with its row names as a column; None for other files."""
    start = signature(stream)
    if start.startswith(R_DATA):
        return with_index_column(read_r_table(path, stream, set(wanted)))
    return with_index_column(_read_parquet(path, stream)) if start.startswith(_PARQUET) else None


def with_index_column(table: pd.DataFrame) -> pd.DataFrame:
    """The table with its index as its first columns, unless that only counts the rows."""
    if isinstance(table.index, pd.RangeIndex) and table.index.name is None:
        return table
    names = [name or "" for name in table.index.names]
    with pd.option_context("mode.copy_on_write", True):  # spares a copy of the values
        return table.reset_index(names=names, allow_duplicates=True)


def _encoding(stream: Any) -> str:
    start = stream.read(1 << 20) + stream.readline(LONGEST_LINE).removesuffix(b"\n")
    stream.seek(0)
    matches = charset_normalizer.from_bytes(start, cp_isolation=_ENCODINGS, threshold=10)
    fitting = [match.encoding for match in matches]
    return min(fitting, key=_ENCODINGS.index, default="utf_8").replace("utf_8", "utf_8_sig")


def _read_parquet(path: Path, stream: Any) -> pd.DataFrame:
    from pyarrow import ArrowException, default_memory_pool, parquet

    try:
        file = parquet.ParquetFile(stream, pre_buffer=False)
        check_memory(path, file.metadata.num_rows * file.metadata.num_columns)
        table = file.read().to_pandas()
        default_memory_pool().release_unused()
    except (ArrowException, OSError) as error:
        raise InputError(f"{path} is cut off or damaged ({error}). Get it again.") from None
    return table


def _unwrap(path: Path, stream: Any, members: Sequence[str]) -> Any:
    """The stream inside one layer of packing, or None where there is no such layer."""
    start = signature(stream)
    for magic, opener in _COMPRESSIONS.items():
        if start.startswith(magic):
            return opener(stream)
    if start[257:262] == b"ustar":
        tar = tarfile.TarFile(fileobj=stream)
        return tar.extractfile(_member(path, [m.name for m in tar if m.isfile()], members))
    if start.startswith(_ZIP):
        archive = zipfile.ZipFile(stream)
        names = [member.filename for member in archive.infolist() if not member.is_dir()]
        if not {"[Content_Types].xml", "mimetype"} & set(names):
            return archive.open(_member(path, names, members))
        stream.seek(0)
    return None


def _member(path: Path, names: list[str], patterns: Sequence[str]) -> str:
    notes = (".", "manifest", "readme", "license")
    data = [name for name in names if not PurePosixPath(name).name.lower().startswith(notes)]
    data = _fitting(data, patterns)
    if len(data) != 1:
        listed = ", ".join(PurePosixPath(name).name for name in data[:4])
        raise InputError(
            f"{path} holds {len(data)} data files ({listed}). Unpack it and give the one to read."
        )
    return data[0]


def _fitting(names: list[str], patterns: Sequence[str]) -> list[str]:
    """The names that fit the first pattern that any does; failing that, all."""
    fitting = ([n for n in names if fnmatch(PurePosixPath(n).name.lower(), p)] for p in patterns)
    return next(filter(None, fitting), names)


def _sheet(path: Path, stream: Any, wanted: set[str], patterns: Sequence[str]) -> list[list[Any]]:
    """The rows of the one sheet that holds a table; a sheet of notes does not count."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(stream)
        sheets = {
            sheet.name: book.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible
        }
    except CalamineError as error:
        raise InputError(f"{path} is not a readable workbook ({error}). Save it again.") from None

    def merit(rows: list[list[Any]]) -> tuple[int, int]:
        top = rows[:30]
        names = max((len(wanted & {str(c).strip().casefold() for c in r}) for r in top), default=0)
        widths = sorted(sum(cell != "" for cell in row) for row in top)
        return names, min(widths[-2], 3) if len(widths) > 1 else 0

    merits = {name: merit(rows) for name, rows in sheets.items()}
    best = _fitting([name for name in sheets if merits[name] == max(merits.values())], patterns)
    if len(best) > 1 and any(merits[best[0]]):
        raise InputError(
            f"{path} has tables on several sheets ({', '.join(best)}). "
            "Save the one to read as a file of its own."
        )
    return sheets[best[0]] if best else []


def _tab_separated(rows: list[list[Any]]) -> TextIO:
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(
        [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row]
        for row in rows
    )
    text.seek(0)
    return text

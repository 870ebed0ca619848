"""What a file's name says about its contents."""

from pathlib import Path

COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")
MARKDOWN = (".md", ".markdown", ".rst")
TEXT = (".txt", ".text", *MARKDOWN)
JSON = (".jsonl", ".ndjson", ".json")
TABLES = (".csv", ".tsv")
ROWS = (*JSON, *TABLES, ".parquet")
CODE = (
    *(".py", ".pyi", ".js", ".jsx", ".ts", ".tsx", ".java", ".kt", ".scala", ".cs", ".swift"),
    *(".c", ".h", ".cc", ".cpp", ".hpp", ".cu", ".rs", ".go", ".rb", ".php", ".pl", ".lua"),
    *(".r", ".jl", ".hs", ".ml", ".lisp", ".clj", ".ex", ".erl", ".dart", ".sh", ".sql"),
)
READ = (*TEXT, *ROWS, *CODE)
# Read as they are, these would teach a model tags and time stamps.
MARKUP = (".html", ".htm", ".xhtml", ".xml", ".svg", ".srt", ".vtt", ".ipynb")
UNSUPPORTED = (
    *(".pdf", ".doc", ".docx", ".odt", ".epub", ".rtf"),
    *(".xls", ".xlsx", ".zip", ".tar", ".tgz"),
)


def format_of(path: Path) -> str:
    """The lower-case suffix under any compression: `.jsonl` for `News.JSONL.gz`."""
    compressed = path.suffix.lower() in COMPRESSIONS
    return (Path(path.stem) if compressed else path).suffix.lower()

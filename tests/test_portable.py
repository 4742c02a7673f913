"""Nothing assumes Linux's paths, modules, encodings or `fork`. No other system is run here."""

import ast
import errno
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from greylight import files
from greylight.web import listen

ROOT = Path(__file__).parents[1]
POSIX_MODULES = {"fcntl", "resource", "termios", "tty", "pty", "pwd", "grp", "uvloop", "posix"}
POSIX_NAMES = re.compile(
    r"os\.(fork\w*|register_at_fork|sched_\w+|[gs]ete?[ugs]id|killpg|getpgid|nice|[gs]etpriority"
    r"|p(read|write)|fchmod|f?chown|mkfifo|uname|sysconf|statvfs|getloadavg|wait[34]|symlink"
    r"|O_(DIRECTORY|NOFOLLOW|NONBLOCK|CLOEXEC))"
    r"|signal\.(SIG(HUP|KILL|ALRM|PIPE|QUIT|USR[12]|CHLD|STOP|CONT)|alarm|setitimer|pthread_\w+)"
    r"|socket\.(AF_UNIX|SO_REUSEPORT)|select\.e?poll|time\.clock_gettime|.*\.add_signal_handler"
)
LINUX_PATH = re.compile(r"/(tmp|proc|dev|sys|usr|etc|var|home)(/|$)|~/\.")
POOLS = {"ProcessPoolExecutor", "multiprocessing.Pool", "multiprocessing.Process"}


def name_of(node):
    """Dotted, with nothing for a part that is computed."""
    if isinstance(node, ast.Attribute):
        return f"{name_of(node.value)}.{node.attr}"
    return getattr(node, "id", "")


def assumption(node):
    """What a piece of code takes for granted, if anything."""
    match node:
        case ast.Import(names=names) if POSIX_MODULES & {alias.name for alias in names}:
            return "a POSIX module"
        case ast.ImportFrom(module=module) if module in POSIX_MODULES:
            return "a POSIX module"
        case ast.Attribute() if POSIX_NAMES.fullmatch(name_of(node)):
            return "a POSIX call"
        case ast.Constant(value=str(text)) if LINUX_PATH.match(text):
            return "a Linux path"
        case ast.Call(func=function) if name_of(function) in POOLS:
            return None if "spawn" in ast.unparse(node) else "fork"
        case ast.Call(func=ast.Attribute(attr="get_context" | "set_start_method")):
            return None if "spawn" in ast.unparse(node) else "fork"
        case ast.Call() if is_text_in_the_locale(node):
            return "the locale's encoding"
    return None


def is_text_in_the_locale(call):
    keywords = {keyword.arg for keyword in call.keywords}
    name = name_of(call.func)
    if "encoding" in keywords:
        return False
    if name.endswith((".read_text", ".write_text")):
        return len(call.args) <= name.endswith(".write_text")
    if name == "open" or re.fullmatch(r"(?i).*(path|file|scratch).*\.open", name):
        modes = call.args[name == "open" :]
        return not any(re.search(r"'\w*b\+?'", ast.unparse(mode)) for mode in modes)
    return name.startswith("subprocess.") and "text" in keywords


def asks_the_platform(node, kind=ast.If):
    asking = r"sys\.platform|hasattr\((os|signal|socket),"
    return isinstance(node, kind) and re.search(asking, ast.unparse(node.test))


def assumptions(node):
    """With their lines. What depends on a test of the platform is not looked at."""
    if asks_the_platform(node, ast.If | ast.IfExp):
        return []
    found = [(node.lineno, what)] if (what := assumption(node)) else []
    for child in ast.iter_child_nodes(node):
        if asks_the_platform(child) and isinstance(child.body[-1], ast.Return | ast.Raise):
            break
        found += assumptions(child)
    return found


def test_the_source_assumes_no_one_system():
    found = [
        f"{path.relative_to(ROOT)}:{line}: {what}"
        for folder in ("src", "examples")
        for path in (ROOT / folder).rglob("*.py")
        for line, what in assumptions(ast.parse(path.read_text("utf-8")))
    ]
    assert not found


@pytest.mark.parametrize(
    "code",
    [
        "import fcntl",
        "from resource import getrusage",
        "os.fork()",
        "signal.signal(signal.SIGHUP, stop)",
        "loop.add_signal_handler(2, stop)",
        "Path('/proc/self/statm')",
        "ProcessPoolExecutor(2)",
        "multiprocessing.get_context('fork')",
        "path.read_text()",
        "path.write_text(words)",
        "path.open('w')",
        "open(name)",
    ],
)
def test_each_kind_of_assumption_is_found_unless_the_platform_is_asked(code):
    assert assumptions(ast.parse(code))
    assert not assumptions(ast.parse(f"if sys.platform == 'linux': {code}"))


def test_every_file_can_be_checked_out_on_windows_and_macos():
    folders = ("src", "tests", "docs", "examples", "benchmarks")
    paths = [path.relative_to(ROOT) for name in folders for path in (ROOT / name).rglob("*")]
    paths = [path for path in paths if "__pycache__" not in path.parts]
    refused = re.compile(r'(?i)^(con|prn|aux|nul|com\d|lpt\d)(\.|$)|[<>:"|?*\\]|[. ]$')
    assert not [path for path in paths if refused.search(path.name)]
    assert len({path.as_posix().lower() for path in paths}) == len(paths)


def test_a_name_outside_a_pipes_code_page_stops_no_command(tmp_path):
    command = [sys.executable, "-m", "greylight", "material", "sand", "--size", "32", "--out", "城"]
    variables = os.environ | {"PYTHONIOENCODING": "cp1252"}
    result = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True)
    assert (result.returncode, result.stderr) == (0, b"")
    assert result.stdout.startswith(b"Wrote ?") and (tmp_path / "城/albedo.png").is_file()


@pytest.mark.parametrize(("refusals", "left"), [(2, b"new"), (3, b"old")])
def test_a_write_waits_a_while_for_a_reader_as_windows_needs(tmp_path, monkeypatch, refusals, left):
    path, replace, tries = tmp_path / "a.save", Path.replace, iter(range(9))
    path.write_bytes(b"old")

    def while_it_is_open(source, target):
        if next(tries) < refusals:
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", while_it_is_open)
    monkeypatch.setattr(files, "_MOVE_WAITS_S", (0, 0))
    try:
        files.write_bytes(path, b"new")
    except files.GreylightError as error:
        assert left == b"old" and "Access is denied" in str(error)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [left]


def test_a_default_port_that_windows_has_set_aside_is_passed_over(monkeypatch):
    create, asked = socket.create_server, []

    def forbidding_the_first(address, **options):
        asked.append(address[1])
        if len(asked) == 1:
            raise PermissionError(errno.EACCES, "forbidden by its access permissions")
        return create((address[0], 0), **options)

    monkeypatch.setattr(socket, "create_server", forbidding_the_first)
    with listen.listen("127.0.0.1", None):
        assert asked == [listen.DEFAULT_PORT, listen.DEFAULT_PORT + 1]

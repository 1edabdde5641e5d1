"""What the manual names exists, and what a profile or a script may hold is in the manual."""

import pkgutil
import re
from importlib import import_module

import pytest
import typer

import hotfire.profile
import hotfire.sim.scenario  # its tables are Strict ones too
from hotfire.cli.main import build_app
from hotfire.profile.plumbing_toml import Strict
from hotfire.profile.schema import DiabloTable, Root
from hotfire.script import cursor, expressions, formula, lexer
from tests.manual import blocks
from tests.manual.pages import PAGES, ROOT

CLI = typer.main.get_command(build_app())
LINES = [line for block in blocks.blocks_in("sh") for line in blocks.lines_of(block)]
each_page = pytest.mark.parametrize("page", PAGES.values(), ids=PAGES)


def code_of(page):
    shell = [block for block in blocks.blocks_in("sh") if block.page == page.name]
    return [*page.spans, *(line for block in shell for line in blocks.lines_of(block))]


def options_of(command):
    return {name for parameter in command.params for name in (*parameter.opts, *parameter.secondary_opts)}


def commands_under(command, name="hotfire"):
    yield name, command
    for word, child in getattr(command, "commands", {}).items():
        yield from commands_under(child, f"{name} {word}")


def mistakes_in(line):
    """Its words that are no command or option of the real `hotfire`."""
    command, words = CLI, re.sub(r'"[^"]*"', "TEXT", line).split()[1:]
    while words and hasattr(command, "commands") and re.fullmatch(r"[a-z][a-z-]*", words[0]):
        if words[0] not in command.commands:
            return words[:1]
        command = command.commands[words.pop(0)]
    options = re.findall(r"(?<![\w-])--?[a-z][a-z0-9-]*", " ".join(words))
    return [option for option in options if option not in options_of(command) | {"--help"}]


def test_a_wrong_command_or_option_is_noticed():
    assert mistakes_in("hotfire archive shove DEST") == ["shove"]
    assert mistakes_in("hotfire export RUN [--start S] [--begin S] -x") == ["--begin", "-x"]


@each_page
def test_its_commands_and_options_exist(page):
    lines = [line for line in code_of(page) if line.startswith("hotfire ")]
    assert {line: mistakes_in(line) for line in lines if mistakes_in(line)} == {}

    known = {option for _, command in commands_under(CLI) for option in options_of(command)}
    benchmarks = "".join(path.read_text() for path in (ROOT / "benchmarks").rglob("*.py"))
    alone = [span.split()[0] for span in page.spans if re.match(r"--[a-z0-9-]*[a-z0-9]( |$)", span)]
    assert [option for option in alone if option not in known and option not in benchmarks] == []


@each_page
def test_its_targets_benchmarks_and_files_exist(page):
    code = "\n".join(code_of(page))
    targets = re.findall(r"(?m)^([a-z-]+):", (ROOT / "Makefile").read_text())
    assert set(re.findall(r"(?m)^make ([a-z-]+)", code)) <= set(targets)
    paths = re.findall(r"(?m)^(?:src|tests|benchmarks|console)/[\w/.-]*$", code)
    paths += [f"benchmarks/{name}*" for name in re.findall(r"-m benchmarks\.([a-z_]+)", code)]
    assert [path for path in paths if not any(ROOT.glob(path))] == []


@each_page
def test_its_links_lead_somewhere(page):
    def is_sound(link):
        file, _, anchor = link.partition("#")
        target = page.path.parent / file if file else page.path
        return target.exists() and (not anchor or anchor in PAGES[target.name].anchors)

    assert [link for link in page.links if not link.startswith("https://") and not is_sound(link)] == []


def test_the_readme_lists_every_page():
    assert {f"docs/{name}" for name in PAGES} - set(PAGES["README.md"].links) == {"docs/README.md"}


def test_every_command_and_option_is_in_the_manual():
    words = set().union(*(page.code_words for page in PAGES.values()))
    commands = dict(commands_under(CLI))
    assert [name for name in commands if name.split()[-1] not in words] == []
    # The report's page gives each --fuel- option, and says that it has a twin.
    words |= {word.replace("fuel-", "ox-") for word in words}
    options = [(name, p.opts) for name, each in commands.items() for p in each.params if p.opts[0][0] == "-"]
    assert [(name, opts) for name, opts in options if words.isdisjoint(o.lstrip("-") for o in opts)] == []


def test_every_block_is_run_or_has_a_reason():
    assert [block.name for block in blocks.OURS if (block.language or "sh") not in blocks.LANGUAGES] == []
    assert [line for line in LINES if not blocks.kind_of(line)] == []


def test_no_reason_is_left_over():
    for start in (*blocks.ELSEWHERE, *blocks.NOT_INPUT):
        assert sum(block.name.startswith(start) for block in blocks.ALL) == 1, start
    for start, test in blocks.ELSEWHERE.items():
        assert start.partition(":")[0] in (ROOT / test).read_text()
    assert [each for each in blocks.NOT_RUN if not any(re.match(each, line) for line in LINES)] == []


def keys_under(model):
    keys = {field.alias or name for name, field in model.model_fields.items()}
    return keys.union(*map(keys_under, model.__subclasses__()))


def test_the_profile_reference_has_every_key():
    for module in pkgutil.iter_modules(hotfire.profile.__path__):
        import_module(f"hotfire.profile.{module.name}")
    reference = PAGES["profile.md"]
    assert set(Root.guarded) - reference.code_words == set()
    linked = [PAGES[name] for link in reference.links if (name := link.partition("#")[0]) in PAGES]
    assert keys_under(DiabloTable).difference(*(page.code_words for page in [reference, *linked])) == set()


def test_the_simulation_page_has_every_key_of_plumbing_and_scenarios():
    assert keys_under(Strict) - PAGES["simulation.md"].code_words == set()


def test_the_references_have_every_word_of_scripts_and_expressions():
    scripts = PAGES["scripts.md"]
    assert {*lexer._KEYWORDS, *cursor.COMMANDS, *cursor.FUNCTIONS} - scripts.code_words == set()
    assert {*expressions._COMPARISONS, *"+-*/"} - set(scripts.spans) == set()
    assert set(formula._FUNCTIONS.values()) - set(PAGES["sensors.md"].spans) == set()


def test_every_tab_name_is_in_the_manual():
    table = re.search(r"(?s)const VIEWS.*?};", (ROOT / "console/src/model/tabs.ts").read_text())[0]
    names = set(re.findall(r'"([a-z-]+)"', table)) - {"stand"}
    assert len(names) > 20
    assert names - set(PAGES["from-diablo.md"].spans) == set()

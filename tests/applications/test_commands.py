"""click, typer and argparse, by their arguments."""

from support.applications import Application

COMMANDS = {
    "with_click.py": """
        import click

        @click.command()
        @click.option("--count", default=1, type=click.IntRange(max=9))
        @click.argument("name")
        def greet(count, name):
            for _ in range(count):
                click.echo(f"Hello, {name}")

        @click.group()
        @click.pass_context
        def notes(context):
            context.obj = "* "

        @notes.command()
        @click.argument("file", type=click.File("a"))
        @click.pass_obj
        def add(bullet, file):
            file.write(bullet + click.prompt("Note"))
    """,
    "with_typer.py": """
        from pathlib import Path
        import typer
        app = typer.Typer(name="words")

        @app.command()
        def count(path: Path, least: int = 0):
            if not path.exists():
                raise typer.Exit(3)
            print(max(len(path.read_text().split()), least))

        @app.command()
        def shout(text: str, twice: bool = False):
            print(text.upper() * (2 if twice else 1))
    """,
    "with_argparse.py": """
        import argparse, sys

        def main():
            parser = argparse.ArgumentParser(description="Rounds.")
            parser.add_argument("--places", type=int, default=1)
            parser.add_argument("number", type=float)
            given = parser.parse_args()
            print(round(given.number / 3, given.places))
            if given.number < 0:
                sys.exit("negative")
    """,
}


def test_commands(project):
    app = Application(project, COMMANDS)
    assert app.not_pinned == {}
    assert app.has_rung("greet", "greet abc -> exit 0; prints 'Hello, abc\\n'")
    assert app.has_rung("greet", "greet --count 10 ", "-> exit 2")
    app.breaks(
        greet=("default=1, type", "default=2, type", "greet abc: stdout"),
        add=('File("a")', 'File("w")', "notes add notes.txt", "the file notes.txt"),
        count=("Exit(3)", "Exit(0)", "words count ", "exit code was 3, now 0"),
        shout=("2 if twice", "3 if twice", "--twice"),
        main=("default=1)", "default=2)", "main 2.5"),
    )
    app.holds(
        ('"Rounds."', '"Rounds a third."'),
        ("click.echo(f", "print(f"),
        ('sys.exit("negative")', 'print("negative", file=sys.stderr); return 1'),
    )


IN_ANOTHER_FILE = {
    "till/__init__.py": "",
    "till/price.py": """
        import click

        @click.command()
        @click.argument("net", type=int)
        @click.pass_obj
        def price(shop, net):
            click.echo(f"{net + 1} {shop['currency']}")
    """,
    "till/main.py": """
        import click
        from .price import price

        @click.group()
        @click.pass_context
        def till(context):
            context.obj = {"currency": "EUR"}

        till.add_command(price)
    """,
    "store/__init__.py": "",
    "store/stock.py": """
        import typer
        app = typer.Typer()

        @app.command()
        def take(context: typer.Context, amount: int):
            print(context.obj["left"] - amount)
    """,
    "store/main.py": """
        import typer
        from . import stock
        app = typer.Typer(name="store")
        app.add_typer(stock.app, name="stock")

        @app.callback()
        def load(context: typer.Context):
            context.obj = {"left": 40}
    """,
}


def test_a_command_gets_the_context_of_a_group_that_another_file_adds_it_to(project):
    app = Application(project, IN_ANOTHER_FILE)
    assert app.not_pinned == {}
    app.holds(('f"{net + 1} ', 'f"{1 + net} '))
    app.breaks(
        price=("net + 1", "net + 2", "till price "),
        take=('"] - amount', '"] + amount', "store stock take "),
    )


def test_so_does_a_command_whose_module_a_web_application_imports(project):
    web = "from flask import Flask\nfrom . import price\napp = Flask(__name__)\n"
    files = {name: text for name, text in IN_ANOTHER_FILE.items() if name.startswith("till/")}
    app = Application(project, {**files, "till/web.py": web})
    assert app.has_rung("price", "till price ", "EUR")

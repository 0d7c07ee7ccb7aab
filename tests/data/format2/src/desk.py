import json
import os
import sqlite3
import subprocess
import urllib.request
from pathlib import Path

from loans import Refused


def note(path: str, title: str):
    with open(path, "a", encoding="utf-8") as file:
        file.write(title + "\n")


def opening_hour():
    return json.loads(Path("hours.json").read_text())["opens"] + 1


def greet(name: str):
    print(f"Welcome to {os.environ.get('BRANCH', 'the library')}, {name}")


def reserve(number: int):
    request = urllib.request.Request(f"https://example.com/books/{number}", method="PUT")
    with urllib.request.urlopen(request) as reply:
        return reply.status


def print_label(title: str):
    return subprocess.run(["label", "--wide", title]).returncode


def register(name: str):
    with sqlite3.connect("readers.db") as database:
        database.execute("CREATE TABLE IF NOT EXISTS reader (name TEXT)")
        database.execute("INSERT INTO reader VALUES (?)", (name.title(),))


def charge(till, cents: int):
    try:
        till.take(cents)
    except Refused:
        return "refused"
    return "paid"

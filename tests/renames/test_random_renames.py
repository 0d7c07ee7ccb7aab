"""Whatever is renamed, the pin holds, and it still sees a bug."""

import random

import pytest

from support.renames import BUGS, NAMES, SHOP, replace_files, with_a_bug, with_names


def new_names(rng, old_names):
    """They keep their case, and sort in another order."""

    def like(name):
        word = "".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=rng.randint(5, 14)))
        word = word.upper() if name.isupper() else word.title() if name[0].isupper() else word
        return "_" * name.startswith("_") + word

    return {each: like(each) for each in rng.sample(old_names, rng.randint(1, len(old_names)))}


@pytest.mark.parametrize("seed", range(6))
def test_random_renames_stay_green_and_a_bug_goes_red(shop, seed):
    rng, project = random.Random(seed), shop
    size, files, names = len(project.fitted), SHOP, list(NAMES)
    for command in (None, "update")[: 1 + seed % 2]:
        renames = new_names(rng, names)
        files, names = with_names(files, renames), [renames.get(each, each) for each in names]
        replace_files(project, files)
        if command:
            project.run(command, "--no-determinism-check")
        assert project.report("--strict")["summary"] == {"held": size}, renames
    bug = rng.choice(BUGS)
    summary = replace_files(project, with_a_bug(files, *bug)).report()["summary"]
    assert set(summary) == {"held", "changed"}, (bug, renames)

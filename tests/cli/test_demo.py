import shlex

from tests.project import Project


def test_the_demo_recommends_and_its_next_steps_work(project):
    results, steps = project.run_command("demo").stdout.split("Try next:")
    for title in ("The Night Listener", "Matrix, The (1999)", "Duke Ellington", "NumPy"):
        assert title in results
    (_, directory), *commands = map(shlex.split, steps.strip().splitlines())
    demo = Project(project.config.parent / directory)
    assert [(row["dataset"], row["status"]) for row in demo.read_json("status")] == [
        (name, "succeeded") for name in ("movies", "critics", "music", "bookmarks", "shop")
    ]
    for _, *arguments in commands:
        assert arguments == ["dashboard"] or demo.read_json(*arguments)


def test_the_demo_refuses_a_directory_with_other_files(project):
    project.config.write_text("# Mine.\n")
    assert "contains other files" in project.run_command("demo", ".", exit_code=1).stderr
    assert list(project.config.parent.iterdir()) == [project.config]

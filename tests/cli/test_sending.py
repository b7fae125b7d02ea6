import threading
import zipfile

from augur.cli.uploading import Uploader
from augur.client.sending import Sender
from ingest.adapters import Bundle, Failure
from tests.adapters.recordings import anthropic, atif, cua, write


class Server:
    """Stands for the client. It answers none of `together` until it has them all."""

    def __init__(self, *together):
        self.together, self.barrier = together, threading.Barrier(len(together) or 1, timeout=60)
        self.history = []

    def upload(self, zipped, as_new):
        name = zipfile.ZipFile(zipped).read("name").decode()
        self.history.append(f"{name} begun")
        if name in self.together:
            self.barrier.wait()
        self.history.append(f"{name} stored")
        return {"name": name}


def converted(folder, names):
    """Each takes the folder of the one before. Its id is its first letter."""
    for name in names:
        (folder / "name").write_text(name)
        yield (
            Failure(name, "unreadable") if name == "bad" else Bundle(name, "", name[0], folder, ())
        )


def test_after_the_first_several_are_sent_at_once_and_told_in_order(tmp_path):
    server, names = Server("b", "c", "d"), ["a", "b", "c", "d", "bad", "e"]
    sent = list(Sender(server, {}, at_once=3).send(converted(tmp_path, names)))

    assert [run.name for run, _ in sent] == names
    assert [reply and reply["name"] for _, reply in sent] == [*"abcd", None, "e"]
    assert server.history[:2] == ["a begun", "a stored"]


def test_runs_that_each_have_a_path_go_side_by_side_too(tmp_path):
    class MeetsInTwos:
        waits = iter([lambda: None, *[threading.Barrier(2, timeout=60).wait] * 2])

        def upload(self, zipped, as_new):
            next(self.waits)()
            return {}

    first, *rest = (write(tmp_path / each.__name__, each()) for each in (anthropic, atif, cua))
    uploader = Uploader(Sender(MeetsInTwos(), {}, at_once=4), None)
    uploader.send_all([first, tmp_path / "absent", *rest])

    assert [path.name for path, _ in uploader.failures] == ["absent"]
    assert uploader.unusable


def test_bundles_with_one_id_go_one_after_the_other(tmp_path):
    server = Server("b1", "c")
    list(Sender(server, {}, at_once=4).send(converted(tmp_path, ["a", "b1", "c", "b2"])))

    assert server.history.index("b1 stored") < server.history.index("b2 begun")

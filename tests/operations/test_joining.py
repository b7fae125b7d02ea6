import asyncio
from unittest.mock import Mock, call

import pytest

from augur.serving.joining import JoiningTransport

HEAD = b"HTTP/1.1 200 OK\r\n\r\n"


@pytest.mark.parametrize(
    ("uses", "passed_on"),
    [
        ([call.write(HEAD), call.write(b"a"), call.write(b"b")], [HEAD + b"a", b"b"]),
        ([call.write(HEAD)], [HEAD]),
        ([call.write(HEAD), call.close()], [HEAD, None]),
        ([call.write(HEAD)] * 3, [HEAD * 2, HEAD]),
    ],
)
def test_a_head_goes_with_what_follows_and_is_never_kept_back(uses, passed_on):
    real = Mock(is_closing=lambda: False)

    async def use():
        joining = JoiningTransport(real)
        for name, arguments, _ in uses:
            getattr(joining, name)(*arguments)
        await asyncio.sleep(0)

    asyncio.run(use())
    assert real.mock_calls == [call.write(each) if each else call.close() for each in passed_on]

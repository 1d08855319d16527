"""Uploads to a server that refuses requests or loses replies."""

import pytest
from support.fake_s3 import cut, refuse
from support.mock_http import Reply
from support.store_shell import MIB, StoreError

LARGE = bytes(range(251)) * (9 * MIB // 251)
SIZES = pytest.mark.parametrize(("data", "kind"), [(b"small", "put"), (LARGE, "complete")], ids=["small", "large"])


def test_every_step_is_retried(open_fake, fake_s3):
    store = open_fake()
    for kind in ["create", "part", "complete"]:
        fake_s3.fault(refuse(503, "SlowDown"), kind, before=True)
    fake_s3.fault(lambda *_: Reply(200, b"  \n<Error><Code>InternalError</Code></Error>"), "complete", before=True)
    store.put("a", LARGE)
    assert fake_s3.objects["a"].data == LARGE and not fake_s3.uploads and fake_s3.count("complete") == 3


@SIZES
def test_a_lost_reply_is_not_taken_for_a_failure(open_fake, fake_s3, data, kind):
    store = open_fake()
    fake_s3.fault(cut(), kind)
    store.put("a", data)
    assert fake_s3.objects["a"].data == data and fake_s3.count(kind) == 2


def test_a_failed_or_abandoned_upload_leaves_no_parts(open_fake, fake_s3):
    store = open_fake()
    store.put("a", LARGE, finish=False)
    fake_s3.fault(refuse(403, "AccessDenied"), "part", skip=1)
    with pytest.raises(StoreError, match="DENIED: s3://tests/a: HTTP 403"):
        store.put("a", LARGE)
    assert fake_s3.count("abort") == 2 and not fake_s3.uploads and not fake_s3.objects


def test_a_body_damaged_on_the_way_is_sent_again(open_fake, fake_s3):
    store = open_fake()
    fake_s3.fault(lambda request, _: setattr(request, "body", b"wrong"), "put", before=True)
    store.put("a", b"right")
    assert fake_s3.objects["a"].data == b"right"


def test_keys_that_may_only_write_are_enough(open_fake, fake_s3):
    for kind in ["list", "head"]:
        fake_s3.fault(refuse(403, "AccessDenied"), kind, times=None)
    open_fake(create=1).put("a", b"x")
    assert fake_s3.objects["a"].data == b"x"
    with pytest.raises(StoreError, match="AccessDenied"):
        open_fake()

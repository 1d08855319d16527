"""Signatures. The fake server has botocore check every request's too."""

import json
import re
import subprocess
from urllib.parse import parse_qsl, quote

import pytest
from support.fake_s3 import expected_signature
from support.mock_http import Request
from support.tools import BUILD, SHARED

VECTORS = SHARED / "corpus/sigv4/aws-c-auth"


def sign(request, access_key, secret, region, service):
    command = [BUILD / "tests/tools/sign-request", access_key, secret, region, service]
    command += [request.headers["x-amz-date"], request.method, request.path, request.body]
    for name in sorted(request.query, key=quote):
        command += [f"?{name}", request.query[name]]
    command += [text for header in request.headers.items() for text in header]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


@pytest.mark.parametrize("secret", ["a/secret+", "s" * 60, "s" * 61])
def test_every_character_is_signed_as_botocore_does(secret):
    text = "".join(map(chr, range(1, 256))) + "日本//../."
    headers = {"x-amz-date": "20240131T130500Z", "host": "localhost", "x-amz-meta-a": "  b   c "}
    request = Request("PUT", "", f"/{text}", {"uploads": "", "prefix": text}, headers, b"body")
    request.headers["authorization"] = sign(request, "key", secret, "eu-west-3", "s3")
    assert request.authorization.endswith(f"Signature={expected_signature(request, secret)}")


def read_vector(folder):
    """The request as it is to be signed, and its Authorization header."""
    head, _, body = (folder / "header-signed-request.txt").read_text().partition("\n\n")
    first, *lines = re.sub(r"\n +", " ", head).splitlines()
    method, target = first.removesuffix(" HTTP/1.1").split(" ", 1)
    path, _, query = target.partition("?")
    headers = {}
    for name, _, value in (line.partition(":") for line in lines):
        headers.setdefault(name.lower(), []).append(value)
    [expected] = headers["authorization"]
    signed = {name: ",".join(headers[name]) for name in re.search("SignedHeaders=(.*?),", expected)[1].split(";")}
    return Request(
        method, target, path, dict(parse_qsl(query, keep_blank_values=True)), signed, body.encode()
    ), expected


# They are an extra that isn't part of the repository. S3 never normalizes a path, so those that do are left out.
if VECTORS.is_dir():

    @pytest.mark.parametrize("name", sorted(each.name for each in VECTORS.iterdir() if "-normalized" not in each.name))
    def test_the_published_vectors(name):
        context = json.loads((VECTORS / name / "context.json").read_text())
        keys = context["credentials"]["access_key_id"], context["credentials"]["secret_access_key"]
        request, expected = read_vector(VECTORS / name)
        assert sign(request, *keys, context["region"], context["service"]) == expected

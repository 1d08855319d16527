"""Real S3 servers on loopback."""

import contextlib
import json
import os
import socket
import ssl
import subprocess
import urllib.request

from support.tools import free_port, module, program, wait_until

ACCESS_KEY, SECRET_KEY = "tests-access-key", "tests-secret-key"


class S3Server:
    bucket = "tests"

    def __init__(self, endpoint, ca_file=None):
        self.endpoint = endpoint
        self.environment = {
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_ACCESS_KEY_ID": ACCESS_KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
        }
        if ca_file:
            self.environment["AWS_CA_BUNDLE"] = str(ca_file)
        self.client = module("boto3").client(
            "s3",
            endpoint_url=endpoint,
            aws_access_key_id=ACCESS_KEY,
            aws_secret_access_key=SECRET_KEY,
            region_name="us-east-1",
            verify=ca_file and str(ca_file),
            config=module("botocore.config").Config(request_checksum_calculation="when_required"),
        )
        self.client.create_bucket(Bucket=self.bucket)


def make_certificate(folder, names="IP:127.0.0.1"):
    """A self-signed certificate and its key, under the file names that MinIO looks for."""
    certificate, key = folder / "public.crt", folder / "private.key"
    command = [program("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    command += ["-subj", "/CN=tests", "-addext", f"subjectAltName={names}", "-out", certificate, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    return certificate, key


def answers(url, ca_file=None):
    context = ca_file and ssl.create_default_context(cafile=ca_file)
    try:
        with urllib.request.urlopen(url, timeout=2, context=context) as reply:
            return reply.status == 200
    except OSError:
        return False


@contextlib.contextmanager
def running(command, **options):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, **options) as process:
        try:
            yield
        finally:
            process.kill()


@contextlib.contextmanager
def run_minio(folder, certificate=None):
    """With a certificate from make_certificate, it speaks TLS."""
    address = f"127.0.0.1:{free_port()}"
    endpoint = f"{'https' if certificate else 'http'}://{address}"
    environment = os.environ | {
        "MINIO_ROOT_USER": ACCESS_KEY,
        "MINIO_ROOT_PASSWORD": SECRET_KEY,
        "MINIO_UPDATE": "off",
        "MINIO_BROWSER": "off",
    }
    command = [program("minio"), "server", "--quiet", "--address", address, folder]
    if certificate:
        command += ["--certs-dir", certificate.parent]
    with running(command, env=environment):
        wait_until(lambda: answers(f"{endpoint}/minio/health/cluster", certificate), "MinIO")
        yield S3Server(endpoint, certificate)


@contextlib.contextmanager
def run_seaweedfs(folder):
    keys = [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}]
    identity = {"name": "tests", "credentials": keys, "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    names = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
    with contextlib.ExitStack() as held:
        ports = {name: held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for name in names}
    command = [program("weed"), "server", "-s3", "-dir=.", "-s3.config=s3.json", "-master.telemetry=false"]
    command += ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.ip.bind=127.0.0.1", "-s3.port.iceberg=0"]
    command += ["-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"]
    command += ["-master.volumeSizeLimitMB=256", "-volume.max=32", "-volume.minFreeSpace=0"]
    command += [f"-{name}={port}" for name, port in ports.items()]
    endpoint = f"http://127.0.0.1:{ports['s3.port']}"
    with running(command, cwd=folder, stderr=subprocess.DEVNULL):
        wait_until(lambda: answers(f"{endpoint}/status"), "SeaweedFS", seconds=120)
        yield S3Server(endpoint)

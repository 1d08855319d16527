"""Runs a command with the AWS variables of a new MinIO on loopback: python -m support.with_minio COMMAND..."""

import os
import subprocess
import sys
import tempfile

from support.servers import run_minio

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, run_minio(folder) as server:
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
        environment = inherited | server.environment | {"AWS_EC2_METADATA_DISABLED": "true"}
        sys.exit(subprocess.run(sys.argv[1:], env=environment).returncode)

"""A Ray cluster of two workers, which prints its address and lasts until its input is closed."""

import sys

import ray
from ray._private.node import Node

# Even with no dashboard and no usage statistics, this server asks the clouds' metadata addresses
# where it is running. Tasks do not need it.
Node.start_api_server = lambda *_, **__: None

context = ray.init(
    "local", num_cpus=2, num_gpus=0, resources={"TPU": 0}, include_dashboard=False,
    object_store_memory=100 * 2**20, _temp_dir=sys.argv[1], _node_ip_address="127.0.0.1",
)  # fmt: skip
print(context.address_info["gcs_address"], flush=True)
sys.stdin.read()
ray.shutdown()

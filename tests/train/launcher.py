"""`torchrun` with two processes, listening on loopback only.

It has no option for that: its store takes every interface. But it shares a store that this process
already has on its port, and that one can be given a socket.
"""

import socket
import sys

from torch.distributed import TCPStore, run

listener = socket.create_server(("127.0.0.1", 0))
host, port = listener.getsockname()
store = TCPStore(host, port, is_master=True, multi_tenant=True, master_listen_fd=listener.detach())
run.main(["--nproc-per-node=2", f"--master-addr={host}", f"--master-port={port}", *sys.argv[1:]])

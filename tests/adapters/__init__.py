"""The adapters on the real hosts. Importing this turns off what the hosts would send out."""

import os

from evidence.peers.cluster import SILENCE

# The OpenTelemetry SDK stays on: other tests in this process use it, and no host sets it up.
os.environ.update({name: value for name, value in SILENCE.items() if name != "OTEL_SDK_DISABLED"})

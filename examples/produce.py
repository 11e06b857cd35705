#!/usr/bin/env python3
"""Publishes one exposure of a mobile advertising id, with confluent-kafka.

examples/produce.py SELLER PACKAGE IMPRESSION_ID MAID
"""

import hashlib
import json
import os
import sys
import time
import uuid

from confluent_kafka import Producer


def identity_key(token: bytes) -> str:
    """The first 16 bytes of SHA-256 over the token's lowercase hex text."""
    return hashlib.sha256(token.hex().encode()).hexdigest()[:32]


if len(sys.argv) != 5:
    sys.exit(__doc__)
seller, package, impression_id, maid = sys.argv[1:]
token = uuid.UUID(maid).bytes
# A phone that limits tracking sends zeros, which are no identity.
identities = [identity_key(token)] if any(token) else []
event = {
    "v": 1,
    "impression_id": impression_id,
    "at": time.time_ns() // 1_000_000,
    "seller_agent_url": seller,
    "package_id": package,
    "identities": identities,
}

errors = []
producer = Producer({"bootstrap.servers": os.environ["CAPLINE_KAFKA_BROKERS"], "enable.idempotence": True})
producer.produce(
    os.environ.get("CAPLINE_TOPIC_PREFIX", "capline") + ".exposures",
    key=identities[0] if identities else impression_id,
    value=json.dumps(event),
    headers={"content-type": "application/json"},
    on_delivery=lambda error, _: error and errors.append(error),
)
if producer.flush(30) or errors:
    sys.exit(f"not acknowledged: {errors or 'timed out'}; sending it again is safe")

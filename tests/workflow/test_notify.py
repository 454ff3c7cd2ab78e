"""Alerts, as a loopback webhook receives them."""

import subprocess
import sys

import pytest

from pipelines.common.records import RunRecord
from pipelines.config.dataset import DatasetConfig
from pipelines.workflow.notify import MAX_BODY_LENGTH, log, notify_outcome
from tests.conftest import REPOSITORY
from tests.webhook import Webhook


@pytest.fixture
def dataset(tmp_path):
    keys = {"name": "shop", "notify_env": "ALERTS", "exports": [{"url_env": "SHOP_DB"}]}
    dataset = DatasetConfig.model_validate(keys, context={"directory": tmp_path})
    dataset.work_directory.mkdir(parents=True)
    return dataset


@pytest.fixture
def webhook(monkeypatch):
    with Webhook() as webhook:
        monkeypatch.setenv("ALERTS", webhook.url)
        yield webhook


@pytest.fixture
def warnings(monkeypatch):
    messages = []
    monkeypatch.setattr(log, "warning", lambda message, *arguments: messages.append(message % arguments))
    return messages


def notify_statuses(dataset, *statuses):
    for status in statuses:
        notify_outcome(dataset, RunRecord(status=status, error=None if status == "succeeded" else "The cause."))


def test_each_failure_and_the_recovery_send_one_message(dataset, webhook):
    notify_statuses(dataset, "succeeded", "failed", "partial", "succeeded", "succeeded")
    assert [
        (message["title"], message["type"], "The cause." in message["message"]) for message in webhook.messages
    ] == [
        ("tastebud: shop failed", "failure", True),
        ("tastebud: shop partially failed", "warning", True),
        ("tastebud: shop recovered", "success", False),
    ]


def test_secrets_are_masked_and_the_body_is_limited(dataset, webhook, monkeypatch):
    monkeypatch.setenv("SHOP_DB", "postgresql://shop:p@ss/hunter2@db/shop")
    monkeypatch.setenv("LASTFM_API_KEY", "0123456789abcdef")
    error = f"postgresql://shop:p@ss/hunter2@db/shop, {webhook.url}, 0123456789abcdef \x1b[31m {'x' * 10_000}"
    notify_outcome(dataset, RunRecord(error=error))
    [message] = webhook.messages
    assert "***, ***, *** \\x1b[31m x" in message["message"]
    assert len(message["message"]) < MAX_BODY_LENGTH + 50


def test_an_undelivered_recovery_is_sent_after_the_next_run(dataset, webhook, warnings):
    webhook.status = 500
    notify_statuses(dataset, "failed", "succeeded")
    assert warnings == ["shop: alerts are not working: 0 of 1 services in ALERTS accepted the message."] * 2
    webhook.status = 200
    webhook.messages.clear()
    notify_statuses(dataset, "succeeded", "succeeded")
    assert [message["type"] for message in webhook.messages] == ["success"]


def test_an_invalid_url_is_reported_without_its_text(dataset, webhook, warnings, monkeypatch):
    monkeypatch.setenv("ALERTS", f"unknown://hunter2 {webhook.url}")
    notify_statuses(dataset, "failed")
    monkeypatch.delenv("ALERTS")
    notify_statuses(dataset, "succeeded")
    assert len(webhook.messages) == 1
    assert "does not accept" in warnings[0] and "hunter2" not in warnings[0]
    assert "ALERTS is not set" in warnings[1]


def test_a_hanging_service_blocks_neither_another_service_nor_the_exit(webhook, tmp_path, monkeypatch):
    script = f"""
from pathlib import Path
from pipelines.workflow import notify
notify.TIMEOUT_SECONDS = 10
keys, context = dict(name="shop", notify_env="ALERTS"), dict(directory=Path({str(tmp_path)!r}))
notify.notify_outcome(notify.DatasetConfig.model_validate(keys, context=context), notify.RunRecord())
"""
    with Webhook(is_hanging=True) as hanging:
        monkeypatch.setenv("ALERTS", f"{hanging.url}?rto=600 {webhook.url}")
        result = subprocess.run([sys.executable, "-c", script], cwd=REPOSITORY, capture_output=True, timeout=120)
    assert result.returncode == 0 and b"of 2 services in ALERTS accepted" in result.stderr
    assert len(webhook.messages) == 1

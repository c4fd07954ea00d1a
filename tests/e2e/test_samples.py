"""The messages with which tools/run shows chaffd at work."""
from harness.system import ROOT

SAMPLES = ROOT / "tools/samples"


def test_the_samples_are_enough_for_both_verdicts(chaffd):
    for label in ("spam", "ham"):
        chaffd.ctl("learn", label, *sorted((SAMPLES / label).glob("*.eml")))
    for label in ("spam", "ham"):
        assert chaffd.check((SAMPLES / f"new-{label}.eml").read_bytes())["verdict"] == label

import numpy as np
import pytest
import torch

from roomprint import UsageError
from roomprint.training import loop
from roomprint.training.workspace import workspace


def batch(step):
    return {"x": np.random.default_rng(step).standard_normal((16, 32), np.float32)}


def trained(**options):
    torch.manual_seed(0)
    module = torch.nn.Linear(32, 32)
    loop.fit(
        module,
        batch,
        lambda b: (module(b["x"]) - b["x"] - 0.01 * torch.randn(32)).square().mean(),
        task="",
        steps=150,
        learning_rate=0.1,
        **options,
    )
    return module.weight.detach()


def test_a_known_map_is_learned():
    np.testing.assert_allclose(trained(), np.eye(32), atol=0.1)


@pytest.mark.parametrize("echo", [False, True])
def test_a_resumed_run_ends_where_an_unbroken_one_does(tmp_path, monkeypatch, echo):
    def interrupt(task, done, total):
        if done == 77:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "CHECKPOINT_EVERY_S", 0)
    with pytest.raises(KeyboardInterrupt):
        trained(checkpoint=tmp_path / "c.pt", progress=interrupt, echo=echo)
    steps = []
    resumed = trained(checkpoint=tmp_path / "c.pt", progress=lambda *where: steps.append(where[1]), echo=echo)
    assert steps[0] == 78
    assert torch.equal(resumed, trained(echo=echo))


def test_an_unfinished_run_is_kept_and_resumes_with_its_own_plan_only(tmp_path):
    output = tmp_path / "model"
    with pytest.raises(KeyboardInterrupt), workspace(output, 1, resume=False, overwrite=False) as work:
        (work / "checkpoint").touch()
        raise KeyboardInterrupt
    for plan, resume, cause in (1, False, "--resume"), (2, True, "other settings"):
        with pytest.raises(UsageError, match=cause), workspace(output, plan, resume=resume, overwrite=False):
            pass
    with workspace(output, 1, resume=True, overwrite=False) as work:
        assert (work / "checkpoint").exists()
    assert not work.exists()


def test_a_folder_that_is_no_model_is_never_replaced(tmp_path):
    with (
        pytest.raises(UsageError, match="not roomprint's"),
        workspace(tmp_path, 1, resume=False, overwrite=True),
    ):
        pass

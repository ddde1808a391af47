import hopvec
import pytest

EDGES = [("a", "b"), ("b", "c")]


@pytest.fixture
def model(skip_or_fail):
    try:
        return hopvec.DeepWalk(dimensions=8, device="software-gpu", seed=1).fit(EDGES)
    except RuntimeError as error:
        skip_or_fail(str(error))


def test_report_mentions_the_device_and_the_seed(model):
    assert model.embedding_.vectors.shape == (3, 8)
    assert "trained on" in model.report_
    assert "seed" in model.report_


def test_gpu_model_can_be_updated_without_a_gpu(model, cli, tmp_path, monkeypatch):
    model.save(tmp_path / "model")
    (tmp_path / "new.tsv").write_text("c\td\n")
    for variable in ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"]:
        monkeypatch.setenv(variable, str(tmp_path / "none.json"))
    cli("update", "model", "--add", "new.tsv")
    assert hopvec.load(tmp_path / "model").embedding_.nodes == ["a", "b", "c", "d"]

    arguments = ["embed", "auto", "new.tsv", "-o", "v.npz", "--device", "software-gpu"]
    assert "no software GPU was found" in cli(*arguments, status=1)
    assert not (tmp_path / "v.npz").exists()


def test_device_gpu_never_selects_a_software_adapter(model):
    try:
        report = hopvec.DeepWalk(device="gpu").fit(EDGES).report_
    except RuntimeError as error:
        report = str(error)
        assert "no GPU with Vulkan or Metal was found" in report
    assert model.report_.splitlines()[0] not in report

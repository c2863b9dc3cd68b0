import torch

from scripts.average_weights import main


def test_weights_are_averaged_in_their_own_precision_and_counters_are_the_last_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    torch.save({"weight": torch.tensor([1, 60000]).half(), "batches": torch.tensor(3)}, "first.pt")
    torch.save({"weight": torch.tensor([2, 60000]).half(), "batches": torch.tensor(8)}, "second.pt")
    monkeypatch.setattr("sys.argv", ["average_weights.py", "first.pt", "second.pt", "-o", "mean.pt"])
    main()
    expected = {"weight": torch.tensor([1.5, 60000]).half(), "batches": torch.tensor(8)}
    torch.testing.assert_close(torch.load("mean.pt", weights_only=True), expected)

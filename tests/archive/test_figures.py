"""The figures of runs that are read where they were pushed."""

from hotfire.campaign import cache
from tests.report.drawn import engine, maker
from tests.runs.cli import hotfire


def test_an_archive_answers_as_the_folder_does_with_no_samples(s3, bucket, tmp_path, monkeypatch):
    for _ in range(2):
        maker(tmp_path)(engine())
    assert hotfire("archive", "push", bucket, "--data", tmp_path).exit_code == 0
    local = hotfire("archive", "burns", "--data", tmp_path, "--format=csv").stdout
    assert len(local.splitlines()) == 3

    def files_fetched():
        s3.requests()
        assert hotfire("archive", "burns", "--data", bucket, "--format=csv").stdout == local
        return [request.path for request in s3.requests() if "/runs/" in request.path]

    assert files_fetched() == []
    monkeypatch.setattr(cache, "analysis_version", lambda: "newer")
    assert any("/samples/" in path for path in files_fetched())
    assert files_fetched() == []


def test_sql_gives_the_same_in_place(bucket, tmp_path):
    maker(tmp_path)(engine())
    hotfire("archive", "push", bucket, "--data", tmp_path)
    for where in ("channel = 'Chamber'", "unit = 'psi'"):
        query = f"SELECT max(value) top FROM samples JOIN channels USING (run, channel) WHERE {where}"
        assert hotfire("sql", query, "--data", bucket).stdout.split() == ["top", "300"]

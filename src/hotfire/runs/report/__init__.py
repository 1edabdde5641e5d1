"""The test report: burns and flow tests, found in a run and measured."""

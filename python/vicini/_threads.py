"""Lets `threadpoolctl.threadpool_limits` set the threads of calls that have no `n_jobs`."""

import threadpoolctl

from ._native import VERSION


class Controller(threadpoolctl.LibController):
    # scikit-learn's neighbours run on OpenMP, so code that limits those must limit these.
    user_api = "openmp"
    internal_api = "vicini"
    filename_prefixes = ("_native",)
    check_symbols = ("vicini_get_num_threads",)

    def get_num_threads(self) -> int:
        return int(self.dynlib.vicini_get_num_threads())

    def set_num_threads(self, num_threads: int) -> None:
        self.dynlib.vicini_set_num_threads(int(num_threads))

    def get_version(self) -> str:
        return VERSION


threadpoolctl.register(Controller)

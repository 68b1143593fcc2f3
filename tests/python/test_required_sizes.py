"""A launch follows the block and the cluster that a kernel's code demands."""

import pytest
from support import KERNELS, run

import kernport as kp

SOURCE = KERNELS / "required_sizes.cu"
PTX = """.version 8.0
.target sm_75
.address_size 64
.visible .entry width(.param .u64 out) .reqntid 96 {
  .reg .b32 %r; .reg .b64 %a;
  ld.param.u64 %a, [out];
  mov.u32 %r, %ntid.x;
  st.u32 [%a], %r;
  ret;
}"""


@pytest.fixture(scope="module", params=["source", "ptx", "cubin"])
def lib(request, tmp_path_factory):
    on_gpu = kp.device().kind == "cuda"
    if on_gpu and not kp.device().properties["clusters"]:
        pytest.skip("needs a GPU with clusters")
    architecture = kp.device().properties["architecture"] if on_gpu else "sm_90"
    if request.param == "source":
        return kp.load(SOURCE, arch=architecture)
    if not on_gpu and request.param == "cubin":
        pytest.skip("needs a GPU")
    image = tmp_path_factory.mktemp("image") / f"k.{request.param}"
    run("nvcc", f"-{request.param}", f"-arch={architecture}", SOURCE, "-o", image)
    return kp.load(image)


def sizes(kernel, **options):
    """The block's width and height, and the number of blocks."""
    kernel(out := kp.zeros(3, "uint32"), **options)
    return out.tolist()


def test_the_block_follows_the_kernel(lib):
    assert sizes(lib.fixed_block, threads=100) == [32, 2, 4]
    assert sizes(lib.fixed_block, threads=(5, 5)) == [32, 2, 3]
    assert (
        sizes(lib.fixed_block, grid=3)
        == sizes(lib.fixed_block, grid=3, block=(32, 2))
        == [32, 2, 3]
    )
    with pytest.raises(kp.LaunchError, match=r"requires a block of \(32, 2, 1\), got \(64, 1, 1\)"):
        sizes(lib.fixed_block, grid=1, block=64)


def test_the_grid_is_a_whole_number_of_its_clusters(lib):
    assert sizes(lib.fixed_cluster, threads=1100) == [256, 1, 8]
    assert sizes(lib.fixed_cluster, grid=4, block=8, cluster=4) == [8, 1, 4]
    with pytest.raises(kp.LaunchError, match="not a whole number of clusters of 4"):
        sizes(lib.fixed_cluster, grid=6, block=8)
    with pytest.raises(kp.LaunchError, match=r"requires a cluster of \(4, 1, 1\)"):
        sizes(lib.fixed_cluster, threads=8, cluster=2)


def test_with_block_size_a_grid_counts_clusters_as_in_cuda(lib):
    assert sizes(lib.fixed_both, threads=70) == [32, 1, 4]
    assert sizes(lib.fixed_both, grid=3) == [32, 1, 6]


def test_ptx_with_reqntid():
    kp.load(data=PTX).width(out := kp.zeros(1, "uint32"), threads=1000)
    assert out.tolist() == [96]

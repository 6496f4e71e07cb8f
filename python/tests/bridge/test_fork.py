"""Forked children work, with whatever their parents made."""

import shutil
import textwrap
from pathlib import Path

import pytest

import trackgraph as tg
from support import run_python, saved

PROLOGUE = """
import ctypes, gc, os, signal, sys, threading, traceback, warnings
import numpy as np
import trackgraph as tg

warnings.filterwarnings("ignore", ".*fork", DeprecationWarning)

def in_child(work):
    if (child := os.fork()) == 0:
        signal.alarm(60)  # A child that hangs is killed, and fails the test.
        try:
            work()
            sys.stdout.flush()
            os._exit(0)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0

def build(device="auto"):
    return tg.dwalk([[0, 1], [1, 2]], [1, 1], [1, 2, 3], device=device)
"""

OBJECTS = """
event = tg.simulate_event(particles=300, false_edges=0.6)
tracks = tg.dwalk(event)
report = tg.evaluate(tracks, event)
order = np.random.default_rng(0).permutation(len(event.scores))
graph = tg.Graph.from_edges(*event.edge_index[:, order], event.scores[order])
view = graph.masked(graph.edges()["weight"] > 0.5)
named = tg.Graph.from_edges(["b", "a", "a"], ["c", "c", "b"], directed=False)
borrowing = tg.Graph.from_csr(np.int64([0, 1, 2, 2]), np.int32([1, 2]), copy=False)
part = graph.partition(2)[0]
module_map = tg.ModuleMap.learn([event], progress=False)

def answers():
    return [
        tg.dwalk(event).to_list() == tracks.to_list(),
        tg.evaluate(tracks, event).counts,
        report.particles["hits"].tolist(),
        tg.fit_tracks(tracks, event).ndf.tolist(),
        graph.edges()["weight"].tolist(),
        tg.sssp(graph, 7, direction="in").distance.tolist(),
        view.edges()["target"].tolist(),
        view.degrees(direction="in").tolist(),
        tg.connected_components(view).count,
        named.subgraph(["a", "c"]).edges()["source"].tolist(),
        tg.bfs(borrowing, 0).distance.tolist(),
        part.degrees().tolist(),
        tg.module_map_graph(module_map, event).tolist(),
    ]

expected = answers()

def check():
    assert answers() == expected
"""


def run(*parts, **options):
    return run_python(PROLOGUE + "".join(map(textwrap.dedent, parts)), **options)


def test_a_data_loader_works_after_the_parent_has_used_the_library(in_scratch_folder):
    pytest.importorskip("torch")
    saved("e-hits.csv", "x,y,z\n30,0,0\n70,0,0\n110,0,0\n")
    code = """
        import torch

        class Events(torch.utils.data.Dataset):
            def __len__(self):
                return 4

            def __getitem__(self, index):
                event = tg.read_event("e-hits.csv")
                points = torch.tensor(np.column_stack([event.x, event.y, event.z]))
                edges = tg.radius_graph(points, 50.0)
                return tg.dwalk(edges, torch.ones(edges.shape[1]), event.radius).hits

        print(Events()[0].tolist(), end=" ")
        sys.stdout.flush()
        print(*torch.utils.data.DataLoader(Events(), batch_size=2, num_workers=2, timeout=60))
    """
    batch = "tensor([[0, 1, 2], [0, 1, 2]], dtype=torch.int32)"
    assert " ".join(run(code).split()) == f"[0, 1, 2] {batch} {batch}"


def test_200_forks_while_other_threads_are_inside_calls():
    code = """
        kept, is_over = threading.local(), threading.Event()

        def keep_busy():
            while not is_over.is_set():
                # Python frees this graph in the child, before any of its fork handlers runs.
                kept.graph = view.reverse()
                tg.dwalk(event), tg.pagerank(kept.graph), tg.triangles(graph)

        threads = [threading.Thread(target=keep_busy, daemon=True) for _ in range(2)]
        for thread in threads:
            thread.start()
        for _ in range(200):
            in_child(check)
        assert all(thread.is_alive() for thread in threads)
        is_over.set()
        check()
        print("done")
    """
    assert run(OBJECTS, code, timeout=500) == "done"


def test_a_fork_during_another_threads_first_call():
    code = """
        def use():
            event = tg.simulate_event(particles=20)
            assert tg.evaluate(tg.dwalk(event), event).particles.to_arrow().num_rows

        first = threading.Thread(target=use)
        first.start()
        while "trackgraph._tracking" not in sys.modules:
            os.sched_yield()
        while first.is_alive():
            in_child(use)
        print("done")
    """
    assert run(code) == "done"


def test_a_child_may_fork_again_whether_or_not_it_has_made_calls():
    code = """
        def descend(depth):
            own = None
            if depth % 3:
                check()
                own = view.reverse()
                degrees = own.degrees().tolist()

            def go_on():
                assert own is None or own.degrees().tolist() == degrees
                descend(depth - 1) if depth else print(check(), "at the bottom")

            in_child(go_on)
            check()

        descend(5)
    """
    assert run(OBJECTS, code) == "None at the bottom"


def test_what_a_child_frees_is_not_its_own_or_its_parents():
    code = """
        def drop():
            global graph, tracks, named, part
            own = [tg.Graph.from_edges([0], [size]) for size in range(1, 40)]
            degrees = view.degrees().tolist()
            del graph, tracks, named, part
            gc.collect()
            assert [each.degrees()[0] for each in own] == [1] * 39
            assert view.degrees().tolist() == degrees

        in_child(drop)
        print(check())
    """
    assert run(OBJECTS, code) == "None"


def test_a_child_reads_and_frees_results_that_lie_in_gos_memory():
    code = """
        from trackgraph._bridge import frame

        frame.room_for_copies = 0
        held = [build(), tg.Graph.from_edges([0], [1]).edge_arrays()]
        in_child(lambda: print(held[0].to_list(), held[1][1], held.clear(), len(build())))
    """
    assert run(code) == "[[0, 1, 2]] [1] None 1"


def test_a_child_has_none_of_the_old_runtimes_signal_handlers():
    code = """
        def handlers():
            actions = {number: (ctypes.c_uint64 * 32)() for number in (4, 7, 8, 11, 13, 23)}
            for number, action in actions.items():
                assert ctypes.CDLL(None).sigaction(number, None, action) == 0
            return [action[0] for action in actions.values()]

        before = handlers()
        build()
        assert handlers() != before
        in_child(lambda: print(handlers() == before, len(build())))
    """
    assert run(code) == "True 1"


def test_a_thread_may_fork_and_then_end_in_the_child():
    code = """
        def outlive(thread):
            while ") Z " not in open(f"/proc/self/task/{thread}/stat").read():
                os.sched_yield()
            check()
            os._exit(0)

        def fork():
            check()
            if (child := os.fork()) == 0:
                signal.alarm(60)
                check()
                threading.Thread(target=outlive, args=[threading.get_native_id()]).start()
            else:
                print(os.waitpid(child, 0)[1])

        threading.Thread(target=fork).start()
    """
    assert run(OBJECTS, code) == "0"


def test_ctrl_c_stops_a_call_in_the_child_of_another_thread():
    code = """
        from bridge.test_process import quadratic_event

        def interrupted():
            arrays = quadratic_event()
            signal.signal(signal.SIGINT, signal.default_int_handler)
            build()
            threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
            try:
                tg.dwalk(*arrays, th_add=-1)
            except KeyboardInterrupt:
                print("stopped")

        build()
        threading.Thread(target=in_child, args=[interrupted]).start()
    """
    assert run(code, cwd=Path(__file__).parent.parent) == "stopped"


def test_a_child_needs_neither_memfd_nor_the_installed_file(tmp_path):
    shutil.copytree(tg.__path__[0], tmp_path / "trackgraph")
    code = """
        assert tg.__file__.startswith(os.getcwd())
        os.remove("trackgraph/_core.abi3.so")  # An upgrade does this.
        in_child(check)
        vars(os).pop("memfd_create", None)
        in_child(check)
        print("done")
    """
    assert run(OBJECTS, code, cwd=tmp_path) == "done"


def test_a_forked_pool_takes_and_returns_graphs_and_events(in_scratch_folder):
    saved("one.csv", "event,r\n1,30\n")
    code = """
        import multiprocessing

        def use(graph, part, events):
            return graph.reverse(), part.number_of_edges([0]), events[0].radius.tolist()

        graph = tg.Graph.from_edges([0, 1], [1, 2])
        arguments = graph, graph.partition(1)[0], tg.read_events("one.csv")
        with multiprocessing.get_context("fork").Pool(1) as pool:
            turned, *others = pool.apply_async(use, arguments).get(60)
        print(turned.degrees().tolist(), *others)
    """
    assert run(code) == "[0, 1, 1] 1 [30.0]"


@pytest.mark.gpu
@pytest.mark.parametrize("parent", ["None", "build('cpu')"])
def test_a_child_may_use_the_gpu_if_its_parent_has_not(parent):
    assert run(f"{parent}\nin_child(lambda: print(build('cuda').device))") == "cuda:0"


@pytest.mark.gpu
def test_after_the_parent_has_used_the_gpu_a_child_works_on_the_cpu():
    code = """
        resident, paged = graph.to("cuda"), graph.to("cuda", memory_limit=1 << 20)
        hops = tg.bfs(paged, 0).distance
        uses = [
            lambda: build("cuda"),
            lambda: tg.bfs(resident, 0),
            lambda: paged.degrees(),
            lambda: tg.to_numpy(hops),
        ]
        is_over = threading.Event()

        def keep_busy():
            while not is_over.is_set():
                build("cuda")

        def work():
            check()
            assert tg.dwalk(event).device == "cpu"
            assert [device.name for device in tg.devices()] == ["cpu"]
            for use in uses:
                try:
                    use()
                except RuntimeError as error:
                    assert "'spawn'" in str(error), error
                else:
                    raise AssertionError("the GPU was used")

        busy = threading.Thread(target=keep_busy, daemon=True)
        busy.start()
        for _ in range(5):
            in_child(work)
        is_over.set()
        busy.join()
        print(len([use() for use in uses]))
    """
    assert run(OBJECTS, code) == "4"


@pytest.mark.gpu
@pytest.mark.hardware
def test_a_child_is_told_to_spawn_if_only_pytorch_has_used_the_gpu():
    pytest.importorskip("torch")
    code = """
        import torch

        def work():
            try:
                build("cuda")
            except RuntimeError as error:
                print(build().device, "'spawn'" in str(error))

        torch.ones(1, device="cuda")
        in_child(work)
    """
    assert run(code) == "cpu True"

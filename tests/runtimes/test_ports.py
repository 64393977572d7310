import socket

import pytest

from lab.core.errors import ServiceError
from lab.runtimes import ports
from lab.runtimes.ports import assign_ports, is_free


@pytest.fixture
def taken():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]


def test_new_ports_are_distinct_and_then_kept():
    assigned = assign_ports("abcde", {}, ())
    assert len(set(assigned.values())) == 5
    assert assign_ports("abc", assigned, ()) == assigned


def test_only_a_taken_port_is_replaced(taken):
    remembered = assign_ports("a", {}, ()) | {"b": taken}
    assigned = assign_ports("ab", remembered, ())
    assert assigned["a"] == remembered["a"]
    assert assigned["b"] not in remembered.values()


def test_a_port_that_our_own_server_holds_is_kept(taken):
    assert assign_ports("a", {"a": taken}, "a") == {"a": taken}


def test_a_port_is_free_as_soon_as_its_server_has_gone():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = listener.getsockname()
        with socket.create_connection(address):
            listener.accept()[0].close()
        assert not is_free(address[1])
    assert is_free(address[1])


def test_no_free_port_is_named(monkeypatch):
    monkeypatch.setattr(ports, "is_free", lambda port: False)
    with pytest.raises(ServiceError, match="no free port"):
        assign_ports("a", {}, ())

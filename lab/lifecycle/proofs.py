"""Keep a lab's last proof, where its graph page finds it."""

from pathlib import Path

from lab.core.files import write_atomically
from lab.definition.lab import Lab
from lab.definition.settings import Settings
from lab.lifecycle.home import Home, write_versioned
from lab.lifecycle.session import DEMO, runtime_of
from lab.lineage.questions.proof import PROOF_FILE, Proof


def keep_proof(settings: Settings, lab: Lab, proof: Proof) -> None:
    """Store the proof in the home, unless the home is that of another lab file."""
    state = Home(settings.home).read()
    if state is None or Path(state.file or DEMO) == lab.path:
        write_versioned(settings.home / PROOF_FILE, proof)
        show_proof(settings)


def show_proof(settings: Settings) -> None:
    """Copy the proof to the journal's own folder, since a container sees no more of the home."""
    state, kept = Home(settings.home).read(), settings.home / PROOF_FILE
    if state and kept.is_file():
        shown = runtime_of(settings, state).config_folder("journal") / PROOF_FILE
        write_atomically(shown, kept.read_bytes())
        shown.chmod(0o644)

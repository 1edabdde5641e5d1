from hotfire.profile.model import Hold, Profile, State
from hotfire.web.description import leads_to_burn


def test_a_state_whose_timer_reaches_the_burn_needs_the_second_step_too():
    def timed(kind, then):
        return Hold(kind=kind, duration_ms=1000, max_ms=1000, then=then)

    holds = {
        "Count": timed("plain", "Ignite"),
        "Ignite": timed("plain", "Go"),
        "Go": timed("burn", "Purge"),
        "Purge": timed("plain", "Idle"),
        "Idle": None,
    }
    states = {name: State(id=i, name=name, hold=hold) for i, (name, hold) in enumerate(holds.items())}
    profile = Profile(name="", digest="", boards={}, channels={}, valves={}, states=states, boot_state="Idle")
    assert [name for name in states if leads_to_burn(profile, name)] == ["Count", "Ignite", "Go"]

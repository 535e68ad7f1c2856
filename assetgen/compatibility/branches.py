"""Whether a method can finish without running some of its instructions."""

from collections.abc import Container

from assetgen.ptl.bytecode import Method


def can_avoid(method: Method, positions: Container[int]) -> bool:
    """Whether any path reaches a return without passing `positions`. Raising is no way around them."""
    pending, seen = [0], set()
    while pending:
        position = pending.pop()
        if position in seen or position in positions or not 0 <= position < len(method.instructions):
            continue
        seen.add(position)
        step = method.instructions[position]
        if step.opcode == "RET":
            return True
        if step.opcode in ("JF", "JMP", "LOOP"):
            pending.append(position + step.x)
        if step.opcode != "JMP" and method.operator_at(position) != "prim::RaiseException":
            pending.append(position + 1)
    return False

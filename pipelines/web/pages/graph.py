"""Lays out an item's neighbourhood in rings: its nearest items, and the nearest of those."""

from math import cos, sin, tau
from typing import NamedTuple

from pipelines.web.pages.context import Row

INNER_NODE_COUNT = 7
CROSS_LINK_COUNT = 3


class Layout(NamedTuple):
    """`radii` has the horizontal and vertical radius of each ring, in percent of the graph's width and height."""

    name: str
    radii: tuple[tuple[float, float], ...]
    outer_nodes_per_inner_node: int


WIDE_LAYOUT = Layout("wide", ((0, 0), (22.5, 23), (41.5, 44)), 2)
NARROW_LAYOUT = Layout("narrow", ((0, 0), (34, 39)), 0)  # a phone has no space for a second ring of legible labels


class Node(NamedTuple):
    """`angle` is in turns, clockwise from the top. `x` and `y` are percentages."""

    item: Row
    ring: int
    angle: float
    x: float
    y: float


class Edge(NamedTuple):
    start: Node
    end: Node
    score: float
    is_cross_link: bool = False


class Graph(NamedTuple):
    layout: Layout
    nodes: list[Node]
    edges: list[Edge]


def build_graph(item: Row, inner_items: list[Row], outer_items: list[Row], layout: Layout) -> Graph:
    """Return a graph in which no item appears twice.

    Args:
        item: The centre.
        inner_items: Its neighbours, nearest first.
        outer_items: Their neighbours, nearest first. `source_id` is the inner item's id.
        layout: The geometry.
    """

    def create_node(row: Row, ring: int, angle: float) -> Node:
        x_radius, y_radius = layout.radii[ring]
        x, y = 50 + x_radius * sin(angle * tau), 50 - y_radius * cos(angle * tau)
        return Node(row, ring, angle, round(x, 2), round(y, 2))

    centre = create_node(item, 0, 0)
    inner_nodes = [create_node(row, 1, index / len(inner_items)) for index, row in enumerate(inner_items)]
    nodes = {node.item["item_id"]: node for node in (centre, *inner_nodes)}
    edges = [Edge(centre, node, node.item["score"]) for node in inner_nodes]
    for node in inner_nodes:
        neighbours = [row for row in outer_items if row["source_id"] == node.item["item_id"] and row["score"] > 0]
        edges += [
            Edge(node, other, row["score"], is_cross_link=True)
            for row in neighbours[:CROSS_LINK_COUNT]
            if (other := nodes.get(row["item_id"])) and other.ring == 1
        ]
        new_items = [row for row in neighbours if row["item_id"] not in nodes][: layout.outer_nodes_per_inner_node]
        for index, row in enumerate(new_items):
            offset = (index - (len(new_items) - 1) / 2) / (INNER_NODE_COUNT * layout.outer_nodes_per_inner_node)
            nodes[row["item_id"]] = outer_node = create_node(row, 2, node.angle + offset)
            edges.append(Edge(node, outer_node, row["score"]))
    return Graph(layout, list(nodes.values()), edges)

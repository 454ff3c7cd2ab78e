"""The parameters, limits and responses of the JSON API, from which its OpenAPI description is generated."""

from datetime import datetime
from typing import Annotated, Generic, Self, TypeVar

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError, model_validator
from starlette.datastructures import QueryParams

MAX_TEXT_LENGTH = 2_000
MAX_LIST_LENGTH = 1_000
MAX_LIKE_COUNT = 100
MAX_CONDITION_COUNT = 20

Text = Annotated[str, StringConstraints(min_length=1, max_length=MAX_TEXT_LENGTH)]
Row = TypeVar("Row")


class Parameters(BaseModel):
    """An unknown parameter is an error, so that a mistyped filter cannot go unnoticed."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class RecommendationParameters(Parameters):
    user_id: Text | None = Field(None, description="The user. An unknown one gets the popular items and a note.")
    like: list[Text] = Field([], max_length=MAX_LIKE_COUNT, description="The ids of the items that a newcomer likes.")
    n: int | None = Field(None, ge=1, le=MAX_LIST_LENGTH, description="The list's length; by default `top_n`.")
    tag: list[Text] = Field([], max_length=MAX_CONDITION_COUNT, description="Tags that every item must have.")
    filter: list[Text] = Field(
        [], max_length=MAX_CONDITION_COUNT, description="Conditions such as `year>=1990` that every item must meet."
    )

    @model_validator(mode="after")
    def _check_subject(self) -> Self:
        if bool(self.user_id) == bool(self.like):
            raise ValueError("give either user_id or like")
        return self

    @classmethod
    def from_query(cls, query: QueryParams) -> Self:
        """Validate `query` as FastAPI would, whose own parsing takes 40% of the time of a stored list."""
        values = {name: query.getlist(name) if name in ("like", "tag", "filter") else query[name] for name in query}
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problems = [problem | {"loc": ("query", *problem["loc"])} for problem in error.errors()]
            raise RequestValidationError(problems) from None

    @classmethod
    def describe_parameters(cls) -> list[dict[str, object]]:
        """Return the fields as OpenAPI parameters."""
        return [
            {"name": name, "in": "query", "description": schema["description"], "schema": schema}
            for name, schema in cls.model_json_schema()["properties"].items()
        ]


class NeighbourParameters(Parameters):
    n: int = Field(10, ge=1, le=MAX_LIST_LENGTH, description="The greatest number of rows.")


class ItemParameters(NeighbourParameters):
    item_id: Text


class UserParameters(NeighbourParameters):
    user_id: Text


class DismissalRequest(Parameters):
    user_id: Text
    item_id: Text
    undo: bool = Field(False, description="Allow the item to be recommended again.")


class DismissalResponse(BaseModel):
    user_id: str
    item_id: str
    title: str
    is_dismissed: bool


class RecommendedItem(BaseModel):
    rank: int
    item_id: str
    title: str
    score: float
    model: str = Field(description="The model that chose the item; `popular` or `trending` where that decided it.")
    because: str | None = Field(description="What added most to the score. Show it to this user only.")
    predicted_rating: float | None


class SimilarItem(BaseModel):
    rank: int
    item_id: str
    title: str
    similarity: float
    overlap: int = Field(description="The number of users who have both items.")
    score: float = Field(description="The similarity, shrunk where the overlap is small.")


class SimilarUser(BaseModel):
    rank: int
    user_id: str
    similarity: float
    overlap: int = Field(description="The number of items that both users have.")
    score: float = Field(description="The similarity, shrunk where the overlap is small.")


class CompanionItem(BaseModel):
    rank: int
    item_id: str
    title: str
    baskets: int = Field(description="The number of baskets that hold both items.")
    lift: float = Field(description="That number divided by the one expected by chance.")


class ListResponse(BaseModel, Generic[Row]):
    items: list[Row]
    published_at: datetime | None = Field(description="When the run that every row comes from was published.")
    notes: list[str] = Field(description="For example, why the list is empty.")


class ErrorResponse(BaseModel):
    detail: str

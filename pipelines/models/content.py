"""TF-IDF vectors of items' tags, title words and link hosts."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array, diags_array, hstack

from pipelines.data.interactions import Interactions
from pipelines.kernels.normalization import normalize_rows

WORD_SEPARATOR = r"[^\pL\pM\pN]+"
HOST_PATTERN = r"^[a-zA-Z]+://(?:www\.)?(?P<host>[^/?#]+)"
# English function words, the pieces of contractions, and the parts of a URL, which is a common title. IDF discounts
# them only in a large catalogue.
STOP_WORDS = """
    a all an another any both each every few many more most much no other own same some such that the these this those
    he her him his i it its me mine my our ours she their them they us we you your yours yourself
    how what when where which who whom whose why
    about above across after against along among around as at before behind below between by down during for from in
    into of off on onto out over per since than through to toward under until up upon versus via vs with within without
    although and because but if nor or so though unless whether while yet
    am are be been being can cannot could did do does had has have is may might must shall should was were will would
    again also even ever here just not only then there too very
    aren couldn didn doesn isn ll re s shouldn t ve wasn wouldn
    co com edu gov htm html http https index io net org php www
"""


class Descriptions(NamedTuple):
    """Arrays with one element per document. `titles` and `urls` may be absent."""

    tags: pa.Array
    titles: pa.Array | None
    urls: pa.Array | None


class Tokens(NamedTuple):
    """Parallel arrays with one element per occurrence of a term."""

    documents: np.ndarray
    terms: pa.Array


Tokenizer = Callable[[Descriptions], Tokens]


def tokenize_tags(descriptions: Descriptions) -> Tokens:
    tags = descriptions.tags
    return Tokens(pc.list_parent_indices(tags).to_numpy(), pc.utf8_lower(pc.list_flatten(tags)).cast(pa.string()))


def tokenize_titles(descriptions: Descriptions) -> Tokens:
    """Return the words of each title but stop words, and the host of each link as one more term."""
    missing = pa.nulls(len(descriptions.tags), pa.string())
    titles, urls = (missing if texts is None else texts.cast(pa.string()) for texts in descriptions[1:])
    words = pc.split_pattern_regex(pc.utf8_lower(titles), WORD_SEPARATOR)
    hosts = pc.struct_field(pc.extract_regex(pc.utf8_lower(urls), HOST_PATTERN), "host")
    documents = np.concatenate([pc.list_parent_indices(words).to_numpy(), np.arange(len(hosts))])
    terms = pa.concat_arrays([pc.list_flatten(words), hosts])
    is_term = pc.invert(pc.is_in(terms, pa.array([None, "", *STOP_WORDS.split()])))
    return Tokens(documents[is_term.to_numpy(zero_copy_only=False)], terms.filter(is_term))


class Vectorizer:
    """The vocabulary and inverse document frequencies of the documents where `is_included`.

    Attributes:
        vectors: Those documents' TF-IDF vectors, not normalised. Other documents have empty rows.
        document_counts: By term, the number of documents that have it.
    """

    def __init__(self, tokenizer: Tokenizer, descriptions: Descriptions, is_included: np.ndarray) -> None:
        self._tokenizer = tokenizer
        documents, terms = tokenizer(descriptions)
        is_kept = is_included[documents]
        encoded = pc.dictionary_encode(terms.filter(is_kept))
        self._vocabulary = encoded.dictionary
        occurrences = self._count_occurrences(documents[is_kept], encoded.indices.to_numpy(), len(is_included))
        self.document_counts = np.bincount(occurrences.indices, minlength=len(self._vocabulary))
        self._idf = diags_array(np.log((1 + is_included.sum()) / self.document_counts).astype(np.float32))
        self.vectors = occurrences @ self._idf

    def transform(self, descriptions: Descriptions) -> csr_array:
        """Return the vectors of other documents, without the terms that are not in the vocabulary."""
        documents, terms = self._tokenizer(descriptions)
        columns = pc.fill_null(pc.index_in(terms, self._vocabulary), -1).to_numpy()
        is_known = columns >= 0
        return self._count_occurrences(documents[is_known], columns[is_known], len(descriptions.tags)) @ self._idf

    def _count_occurrences(self, documents: np.ndarray, columns: np.ndarray, document_count: int) -> csr_array:
        coordinates = documents.astype(np.int32), columns.astype(np.int32)
        shape = document_count, len(self._vocabulary)
        return csr_array((np.ones(len(columns), bool), coordinates), shape).astype(np.float32)


class Content:
    """The vectorizers of the recommendable items of a dataset, by name: `tags` and `titles`."""

    def __init__(self, data: Interactions) -> None:
        descriptions = Descriptions(data.tags, data.titles, data.urls)
        self.vectorizers = {
            name: Vectorizer(tokenizer, descriptions, data.is_recommendable)
            for name, tokenizer in {"tags": tokenize_tags, "titles": tokenize_titles}.items()
        }

    def build_matrix(self) -> csr_array:
        """Return items by terms, with unit rows."""
        return normalize_rows(hstack([vectorizer.vectors for vectorizer in self.vectorizers.values()], format="csr"))

    def compute_typicality(self) -> np.ndarray:
        """Return, by item, the sum of its cosines with all items."""
        matrix = self.build_matrix()
        return matrix @ matrix.sum(axis=0)


def build_content_matrix(data: Interactions) -> csr_array:
    """Return items by terms, with unit rows. An item that is private or hidden has an empty row."""
    return Content(data).build_matrix()

"""Architectures that apps commonly ship, and that torchvision lacks or cannot export as they are."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence
from torchvision.models.detection import ssdlite320_mobilenet_v3_large
from torchvision.models.detection.image_list import ImageList

VOCABULARY = 100
WIDTH = 32
CLASSES = 10


class BoxPredictor(nn.Module):
    """SSDlite up to its best boxes. Suppression is a torchvision operator, so apps do it themselves."""

    def __init__(self) -> None:
        super().__init__()
        self.ssd = ssdlite320_mobilenet_v3_large(weights_backbone=None, num_classes=CLASSES)

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        features = list(self.ssd.backbone(image).values())
        outputs = self.ssd.head(features)
        anchors = self.ssd.anchor_generator(ImageList(image, [image.shape[-2:]]), features)
        boxes = self.ssd.box_coder.decode_single(outputs["bbox_regression"][0], anchors[0])
        scores, labels = outputs["cls_logits"][0].softmax(-1)[:, 1:].max(-1)
        scores, best = scores.topk(20)
        return boxes[best], scores, labels[best]


class Upscaler(nn.Sequential):
    """ESPCN super-resolution."""

    def __init__(self) -> None:
        super().__init__(
            nn.Conv2d(3, 64, 5, padding=2, padding_mode="reflect"),
            nn.Tanh(),
            nn.Conv2d(64, 32, 3, padding=1),
            nn.Tanh(),
            nn.Conv2d(32, 3 * 2 * 2, 3, padding=1),
            nn.PixelShuffle(2),
            nn.Sigmoid(),
        )


class SequenceTagger(nn.Module):
    """A bidirectional LSTM over sentences of different lengths."""

    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Embedding(VOCABULARY, WIDTH, padding_idx=0)
        self.lstm = nn.LSTM(WIDTH, WIDTH, num_layers=2, bidirectional=True)
        self.tags = nn.Linear(2 * WIDTH, CLASSES)

    def forward(self, tokens: Tensor, lengths: Tensor) -> Tensor:
        packed = pack_padded_sequence(self.embedding(tokens), lengths, batch_first=True, enforce_sorted=False)
        states, _ = pad_packed_sequence(self.lstm(packed)[0], batch_first=True)
        return F.log_softmax(self.tags(states), dim=-1)


class TextClassifier(nn.Module):
    """A BERT-style encoder with a padding mask."""

    def __init__(self) -> None:
        super().__init__()
        self.words = nn.Embedding(VOCABULARY, WIDTH, padding_idx=0)
        self.positions = nn.Embedding(64, WIDTH)
        self.norm = nn.LayerNorm(WIDTH)
        layer = nn.TransformerEncoderLayer(WIDTH, 4, 2 * WIDTH, activation="gelu", batch_first=True)
        self.encoder = nn.TransformerEncoder(layer, num_layers=2, enable_nested_tensor=False)
        self.head = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.Tanh(), nn.Linear(WIDTH, CLASSES))

    def forward(self, tokens: Tensor) -> Tensor:
        embedded = self.norm(self.words(tokens) + self.positions(torch.arange(tokens.size(1))))
        encoded = self.encoder(embedded, src_key_padding_mask=tokens == 0)
        return F.softmax(self.head(encoded[:, 0]), dim=-1)


class LogMelSpectrogram(nn.Module):
    def __init__(self, bands: int, frame: int = 400, sample_rate: int = 16000) -> None:
        super().__init__()
        self.frame = frame
        self.window = nn.Parameter(torch.hann_window(frame), requires_grad=False)
        mels = torch.log1p(torch.linspace(0, sample_rate / 2, frame // 2 + 1) / 700)
        spacing = math.log1p(sample_rate / 2 / 700) / (bands + 1)
        triangles = 1 - (mels / spacing - torch.arange(1, bands + 1)[:, None]).abs()
        self.filters = nn.Parameter(triangles.clamp(min=0), requires_grad=False)

    def forward(self, waveform: Tensor) -> Tensor:
        padded = F.pad(waveform, [self.frame // 2, self.frame // 2], mode="reflect")
        # `torch.stft` passes an argument that the last mobile runtime does not know.
        spectrum = torch.ops.aten.stft(padded, self.frame, 160, self.frame, self.window, False, True, True)
        return torch.log(torch.matmul(self.filters, spectrum.abs().pow(2.0)) + 1e-6)


class KeywordSpotter(nn.Module):
    """A convolutional recurrent network behind a log-mel front end."""

    def __init__(self) -> None:
        super().__init__()
        self.front_end = LogMelSpectrogram(bands=40)
        self.convolution = nn.Sequential(
            nn.Conv1d(40, WIDTH, 5), nn.BatchNorm1d(WIDTH), nn.ReLU(), nn.MaxPool1d(2)
        )
        self.gru = nn.GRU(WIDTH, WIDTH, batch_first=True)
        self.keywords = nn.Linear(WIDTH, CLASSES)

    def forward(self, waveform: Tensor) -> Tensor:
        features = self.front_end(waveform)
        features = (features - features.mean(-1, keepdim=True)) / (features.std(-1, keepdim=True) + 1e-5)
        states, _ = self.gru(self.convolution(features).transpose(1, 2))
        return F.softmax(self.keywords(states[:, -1]), dim=-1)


class SpeechRecognizer(nn.Module):
    """A wav2vec 2.0 feature extractor, an LSTM and greedy CTC decoding."""

    def __init__(self) -> None:
        super().__init__()
        self.extractor = nn.Sequential(
            nn.Conv1d(1, WIDTH, 10, stride=5),
            nn.GroupNorm(WIDTH, WIDTH),
            nn.GELU(),
            nn.Conv1d(WIDTH, WIDTH, 3, stride=2),
            nn.GELU(),
        )
        self.projection = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH))
        self.lstm = nn.LSTM(WIDTH, WIDTH, batch_first=True)
        self.letters = nn.Linear(WIDTH, 29)

    def forward(self, waveform: Tensor) -> Tensor:
        states, _ = self.lstm(self.projection(self.extractor(waveform.unsqueeze(1)).transpose(1, 2)))
        letters: Tensor = torch.unique_consecutive(self.letters(states)[0].argmax(-1))
        return letters[letters != 0]


class Recommender(nn.Module):
    """Two towers, which rank candidate items against each user's history."""

    def __init__(self) -> None:
        super().__init__()
        self.history = nn.EmbeddingBag(VOCABULARY, WIDTH)
        self.user = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH))
        self.item = nn.Embedding(VOCABULARY, WIDTH)

    def forward(self, history: Tensor, offsets: Tensor, candidates: Tensor) -> tuple[Tensor, Tensor]:
        users = F.normalize(self.user(self.history(history, offsets)))
        scores, best = torch.mm(users, F.normalize(self.item(candidates)).t()).topk(5)
        return candidates[best], scores

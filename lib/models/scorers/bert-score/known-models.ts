// The encoders that bert-score has a layer for, of the architectures that we have.
import type { EncoderSize } from '../../families/bert/config.ts';

export interface KnownEncoder {
  id: string;
  /** The one that followed people's judgements best, by bert-score's tuning. */
  layer: number;
  /** A pinned model is planned without the hub, and is the same for every lab. Others follow their main branch. */
  pinned?: EncoderSize & { commit: string };
}

/** bert-score names these without their owner. */
const SHORT_NAMED: KnownEncoder[] = [
  {
    id: 'FacebookAI/roberta-large',
    layer: 17,
    pinned: {
      commit: '722cf37b1afa9454edce342e7895e588b6ff1d59',
      vocabulary: 50265,
      width: 1024,
      layers: 24,
      feedForward: 4096,
    },
  },
  {
    id: 'FacebookAI/roberta-base',
    layer: 10,
    pinned: {
      commit: 'e2da8e2f811d1448a5b465c236feacd80ffbac7b',
      vocabulary: 50265,
      width: 768,
      layers: 12,
      feedForward: 3072,
    },
  },
  { id: 'FacebookAI/roberta-large-mnli', layer: 19 },
  { id: 'FacebookAI/xlm-roberta-base', layer: 9 },
  { id: 'FacebookAI/xlm-roberta-large', layer: 17 },
  { id: 'google-bert/bert-base-uncased', layer: 9 },
  { id: 'google-bert/bert-large-uncased', layer: 18 },
  { id: 'google-bert/bert-base-cased-finetuned-mrpc', layer: 9 },
  { id: 'google-bert/bert-base-multilingual-cased', layer: 9 },
  { id: 'google-bert/bert-base-chinese', layer: 8 },
  { id: 'distilbert/distilroberta-base', layer: 5 },
  { id: 'distilbert/distilbert-base-uncased', layer: 5 },
  { id: 'distilbert/distilbert-base-uncased-distilled-squad', layer: 4 },
  { id: 'distilbert/distilbert-base-multilingual-cased', layer: 5 },
  { id: 'openai-community/roberta-base-openai-detector', layer: 7 },
  { id: 'openai-community/roberta-large-openai-detector', layer: 15 },
];

const OTHERS: KnownEncoder[] = Object.entries({
  'allenai/scibert_scivocab_uncased': 8,
  'allenai/scibert_scivocab_cased': 9,
  'dbmdz/bert-base-turkish-cased': 10,
  'dbmdz/distilbert-base-turkish-cased': 4,
  'ProsusAI/finbert': 10,
  'SpanBERT/spanbert-base-cased': 8,
  'SpanBERT/spanbert-large-cased': 17,
  'princeton-nlp/unsup-simcse-bert-base-uncased': 10,
  'princeton-nlp/unsup-simcse-bert-large-uncased': 18,
  'princeton-nlp/unsup-simcse-roberta-base': 8,
  'princeton-nlp/unsup-simcse-roberta-large': 13,
  'princeton-nlp/sup-simcse-bert-base-uncased': 10,
  'princeton-nlp/sup-simcse-bert-large-uncased': 18,
  'princeton-nlp/sup-simcse-roberta-base': 10,
  'princeton-nlp/sup-simcse-roberta-large': 16,
}).map(([id, layer]) => ({ id, layer }));

export const SHORT_NAMES = new Map(SHORT_NAMED.map((known) => [known.id.split('/')[1]!, known]));

export const knownEncoder = (name: string): KnownEncoder | undefined =>
  SHORT_NAMES.get(name) ?? [...SHORT_NAMED, ...OTHERS].find(({ id }) => id === name);

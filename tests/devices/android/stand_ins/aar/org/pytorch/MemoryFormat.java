package org.pytorch;

public enum MemoryFormat { CONTIGUOUS, CHANNELS_LAST, CHANNELS_LAST_3D }

apiVersion: v2
name: queue
description: A chart whose defaults are fine, with a fault behind a flag
version: 1.0.0

apiVersion: v2
name: traps
description: A chart that does what makes charts hard to keep up without Helm.
version: 1.0.0

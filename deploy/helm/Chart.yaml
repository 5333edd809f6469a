apiVersion: v2
name: regionseek
description: Image search that looks for the things in a picture, and learns from feedback
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.30.0-0" # for the sleep before a pod stops

{{- if and .Values.monitoring.enabled .Values.monitoring.alerts.enabled }}
{{- $limits := .Values.monitoring.alerts }}
{{- $own := printf "namespace=%q,regionseek=%q" .Release.Namespace (include "regionseek.name" .) }}
{{- /* A Wait that runs out of time is an answer, and no fault. */}}
{{- $public := printf `%s,workload="gateway",method!="Wait"` $own }}
{{- $by := "by (namespace, regionseek)" }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "regionseek.monitoringMetadata" (list . "alerts") | nindent 2 }}
spec:
  groups:
    - name: regionseek
      rules:
        {{- range $name, $workload := include "regionseek.workloads" . | fromJson }}
        {{- $standby := ne (int $workload.shards) (int $.Values.shards.count) }}
        {{- if and (not $standby) (or $workload.replicas $workload.autoscaling.enabled) }}
        - alert: RegionSeekWorkloadDown
          expr: absent(regionseek_ready{ {{- $own }},workload="{{ $name }}"} == 1)
          for: 5m
          labels:
            severity: {{ has $name (list "queue" "clustering" "worker" "prediction") | ternary "warning" "critical" }}
            namespace: {{ quote $.Release.Namespace }}
            regionseek: {{ include "regionseek.name" $ }}
            workload: {{ $name }}
          annotations:
            summary: No replica of {{ $name }} is ready. Its log says what it waits for.
        {{- end }}
        {{- end }}
        - alert: RegionSeekRequestsFailing
          expr: >-
            sum {{ $by }} (rate(regionseek_requests_total{ {{- $public }},status=~"INTERNAL|UNAVAILABLE|DEADLINE_EXCEEDED"}[5m]))
            / sum {{ $by }} (rate(regionseek_requests_total{ {{- $public }}}[5m])) > {{ $limits.failedShare }}
          for: 5m
          labels: { severity: critical }
          annotations:
            summary: The gateway fails many requests. Follow a request id from its log to the service at fault.
        - alert: RegionSeekSearchesSlow
          expr: >-
            histogram_quantile(0.95, sum by (namespace, regionseek, le)
            (rate(regionseek_request_seconds_bucket{ {{- $own }},workload="gateway",method="Search"}[5m])))
            > {{ $limits.searchSeconds }}
          for: 10m
          labels: { severity: warning }
          annotations:
            summary: Searches are slow. Compare the request times of ingestion, matching and the shards.
        {{- /* Every gateway reports the whole catalog's gauges, hence max. */}}
        - alert: RegionSeekBacklogOld
          expr: max {{ $by }} (regionseek_backlog_oldest_seconds{ {{- $own }}}) > {{ int $limits.backlogSeconds }}
          for: 5m
          labels: { severity: warning }
          annotations:
            summary: Images wait long to be embedded. See `regionseek status`, or add queue replicas.
        - alert: RegionSeekImagesFailing
          expr: delta((max {{ $by }} (regionseek_failed_images{ {{- $own }}}))[1h:1m]) > 0
          labels: { severity: info }
          annotations:
            summary: Images were parked in the last hour. `regionseek status` gives the reasons.
        - alert: RegionSeekCodebookJobFailed
          expr: max {{ $by }} (regionseek_failed_codebook_jobs{ {{- $own }}}) > 0
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: A codebook could not be learned, so searches use the one before. See the worker's log.
        - alert: RegionSeekShardLagging
          expr: regionseek_shard_lag_changes{ {{- $own }}} > {{ int $limits.shardLagChanges }} and regionseek_ready == 1
          for: 10m
          labels: { severity: warning }
          annotations:
            summary: A replica is behind the catalog, and searches wait for it. Give it more CPU, or add shards.
{{- end }}

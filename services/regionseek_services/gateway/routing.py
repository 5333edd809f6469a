"""Who answers each public call. Type checking fails if a call of `GatewayService` is missing here."""

from regionseek_core import v1
from regionseek_services.gateway.admin_calls import AdminCalls
from regionseek_services.gateway.collection_calls import CollectionCalls
from regionseek_services.gateway.events.calls import EventCalls
from regionseek_services.gateway.image_calls import ImageCalls
from regionseek_services.gateway.metadata_calls import MetadataCalls
from regionseek_services.gateway.reindex_calls import ReindexCalls
from regionseek_services.gateway.session_calls import SessionListCalls
from regionseek_services.gateway.streaming import Streaming
from regionseek_services.gateway.waiting import Waiting


class Routes:
    def __init__(
        self,
        collections: CollectionCalls,
        reindexing: ReindexCalls,
        waiting: Waiting,
        images: ImageCalls,
        metadata: MetadataCalls,
        sessions: SessionListCalls,
        admin: AdminCalls,
        streaming: Streaming,
        events: EventCalls,
        ingestion: v1.IngestionService,
        inference: v1.InferenceService,
        clustering: v1.ClusteringService,
        matching: v1.MatchingService,
        prediction: v1.PredictionService,
    ) -> None:
        self.CreateCollection = collections.CreateCollection
        self.GetCollection = collections.GetCollection
        self.ListCollections = collections.ListCollections
        self.DeleteCollection = collections.DeleteCollection
        self.GetStatus = collections.GetStatus
        self.ListFolders = collections.ListFolders
        self.ReindexCollection = reindexing.ReindexCollection
        self.Wait = waiting.Wait
        self.GetImage = images.GetImage
        self.ListImages = metadata.ListImages
        self.CountImages = metadata.CountImages
        self.ListFacets = metadata.ListFacets
        self.ListFields = metadata.ListFields
        self.ListSessions = sessions.ListSessions
        self.ListFingerprints = images.ListFingerprints
        self.GetRendition = images.GetRendition
        self.CreateKey = admin.CreateKey
        self.ListKeys = admin.ListKeys
        self.RevokeKey = admin.RevokeKey
        self.ListSources = admin.ListSources
        self.DeleteSource = admin.DeleteSource
        self.StreamImages = streaming.StreamImages
        self.ListEvents = events.ListEvents
        self.StreamEvents = events.StreamEvents
        self.CreateWebhook = events.CreateWebhook
        self.ListWebhooks = events.ListWebhooks
        self.DeleteWebhook = events.DeleteWebhook
        self.AddImages = ingestion.AddImages
        self.MatchFiles = ingestion.MatchFiles
        self.MoveFolder = ingestion.MoveFolder
        self.UpdateMetadata = ingestion.UpdateMetadata
        self.UpdateImages = ingestion.UpdateImages
        self.DeleteImages = ingestion.DeleteImages
        self.RetryImages = ingestion.RetryImages
        self.CreateSource = ingestion.CreateSource
        self.ListDownloads = inference.ListDownloads
        self.DescribeImage = inference.DescribeImage
        self.LearnCodebook = clustering.LearnCodebook
        self.Search = matching.Search
        self.SearchMany = matching.SearchMany
        self.FindDuplicates = matching.FindDuplicates
        self.StartSession = matching.StartSession
        self.GetSession = matching.GetSession
        self.GetSessionPicture = matching.GetSessionPicture
        self.GiveFeedback = matching.GiveFeedback
        self.UndoFeedback = matching.UndoFeedback
        self.FinishSession = matching.FinishSession
        self.SaveSearch = matching.SaveSearch
        self.ListSavedSearches = matching.ListSavedSearches
        self.DeleteSavedSearch = matching.DeleteSavedSearch
        self.ClearLog = prediction.ClearLog
